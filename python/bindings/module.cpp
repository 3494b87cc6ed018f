#include "backend/runtime.hpp"
#include "bindings/bindings.hpp"

#include <kith/error.hpp>

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <string_view>

namespace kith::python {
namespace {

void translate(std::exception_ptr const& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (Error const& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (std::runtime_error const& error) {
    // Kokkos has no public type for this.
    if (std::string_view(error.what()).find("failed to allocate") == std::string_view::npos) {
      throw;
    }
    PyErr_SetString(PyExc_MemoryError, error.what());
  }
}

void bind(nb::module_& module) {
  // An index that a daemon thread or a cycle keeps until exit is no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  // Unlike atexit's, this runs after all Python code, which may still search.
  Py_AtExit(stop);

  module.attr("version") = KITH_VERSION;
  module.attr("device_type") = static_cast<int>(device_type());
  module.def(
      "start",
      [](int gpu) {
        Backend const backend = start(gpu);
        return std::tuple(backend.name, backend.device.id, backend.stream, backend.concurrency);
      },
      nb::call_guard<WithoutGil>());
  bind_array(module);
  bind_searcher(module);
  bind_learning(module);
}

} // namespace
} // namespace kith::python

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param)
  kith::python::bind(module);
}
