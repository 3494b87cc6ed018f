#include "engine/searcher.hpp"

#include "bindings/bindings.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace kith::python {
namespace {

using namespace nb::literals;

template <class T>
using List = std::optional<nb::ndarray<T const, nb::ndim<1>, nb::c_contig, nb::device::cpu>>;

template <class T>
std::vector<T> copy_of(List<T> const& list) {
  return list ? std::vector<T>(list->data(), list->data() + list->size()) : std::vector<T>();
}

/// Python's handle on a searcher.
struct Handle {
  std::shared_ptr<Searcher> searcher;
};

void bind_options(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(
          "__init__",
          [](Options* self, std::string_view metric, double p, std::vector<double> box,
             bool packed_bits, std::string_view algorithm, std::string_view filter,
             std::size_t working_memory, std::optional<std::int64_t> index_offset) {
            new (self) Options{metric_named(metric),
                               filter_named(filter),
                               index_offset,
                               working_memory,
                               false,
                               p,
                               packed_bits,
                               std::move(box),
                               algorithm_named(algorithm)};
          },
          "metric"_a, "p"_a, "box"_a, "packed_bits"_a, "algorithm"_a, "filter"_a,
          "working_memory"_a, "index_offset"_a.none());
}

void bind_question(nb::module_& module) {
  nb::class_<Question>(module, "Question")
      .def(
          "__init__",
          [](Question* self, int kind, std::int64_t k, bool include_self) {
            new (self) Question{Kind{kind}, nullptr, include_self ? Self::first : Self::exclude, k};
          })
      .def_rw("float64", &Question::float64)
      .def("set_radii", [](Question& self, List<double> const& all) { self.radii = copy_of(all); })
      .def("allow",
           [](Question& self, List<std::int64_t> const& allowed) {
             self.restriction.allowed = copy_of(allowed);
           })
      .def(
          "group",
          [](Question& self, int rule, List<std::int64_t> const& of_references,
             List<std::int64_t> const& of_queries) {
            self.restriction.groups = Groups{rule};
            self.restriction.reference_groups = copy_of(of_references);
            self.restriction.query_groups = copy_of(of_queries);
          },
          "rule"_a, "of_references"_a.none(), "of_queries"_a.none());
}

} // namespace

void bind_searcher(nb::module_& module) {
  bind_options(module);
  bind_question(module);
  nb::class_<Handle>(module, "Searcher")
      .def_prop_ro("size", [](Handle const& self) { return self.searcher->size; })
      .def_prop_ro("dimension", [](Handle const& self) { return self.searcher->dimension; })
      .def_prop_ro("index_offset", [](Handle const& self) { return self.searcher->index_offset; })
      .def_prop_ro("filter", [](Handle const& self) { return self.searcher->filter; })
      .def_prop_ro("references", [](Handle const& self) { return self.searcher->references; })
      .def(
          "summary", [](Handle const& self) { return self.searcher->summary(); },
          nb::call_guard<WithoutGil>())
      .def(
          "statistics", [](Handle const& self) { return self.searcher->statistics(); },
          nb::call_guard<WithoutGil>())
      .def(
          "ask",
          [](Handle const& self, Question& question, Array const* queries) {
            question.queries = queries;
            WithoutGil unlocked;
            return self.searcher->ask(std::move(question), [&] { unlocked.check_signals(); });
          },
          "question"_a, "queries"_a.none());

  module.def(
      "make_index",
      [](Array const& references, Options const& options) {
        return Handle{make_index(references, options)};
      },
      nb::call_guard<WithoutGil>());
  module.def(
      "make_distributed_index",
      [](Array const& references, Options const& options, int comm, std::optional<bool> aware,
         std::int64_t batch) {
        return Handle{make_distributed_index(references, options, {comm, aware, batch})};
      },
      "references"_a, "options"_a, "comm"_a, "gpu_aware_mpi"_a.none(), "batch"_a,
      nb::call_guard<WithoutGil>());
  module.def("mpi_library", &mpi_library);
}

} // namespace kith::python
