#include "engine/answer.hpp"
#include "engine/memory.hpp"
#include "engine/slices.hpp"
#include "query/eligibility.hpp"
#include "query/within.hpp"
#include "tree/planner.hpp"

#include <kith/index.hpp>

#include <chrono>

namespace kith::python {
namespace {

template <class T>
std::vector<T> part_of(std::vector<T> const& values, std::int64_t first, std::int64_t count) {
  return {values.begin() + first, values.begin() + first + count};
}

/// Makes a slice's offsets continue those before it, of which the last is `start`.
void continue_offsets(Array& offsets, std::int64_t start) {
  auto const values = vector_of<std::int64_t>(offsets);
  Kokkos::parallel_for(
      "Kith::Python::offsets", range(ExecutionSpace(), offsets.rows),
      KOKKOS_LAMBDA(std::int64_t i) { values[i] += start; });
  offsets.data = values.data() + 1;
  --offsets.rows;
}

class LocalSearcher : public Searcher {
public:
  /// The index borrows `copy`, so that a self-search can name slices of it.
  LocalSearcher(Array const& copy, Options const& options)
      : index_(ExecutionSpace(), points_of(copy), options), options_(options) {
    references = copy;
    size = index_.size();
    dimension = index_.dimension();
    index_offset = options.index_offset.value_or(0);
    filter = name_of(index_.filter());
    has_tree_ =
        tree::may_use_tree(resolve(options, points_of(copy).type, dimension), size, dimension);
  }

  Arrays ask(Question question, std::function<void()> const& pause) const override {
    Points const queries = points_of(question.queries != nullptr ? *question.queries : references);
    Slices slices(size, dimension, index_.filter());
    if (question.kind != Kind::nearest) {
      slices.expect_every_key();
    }
    // A radius or a restriction can make a walk as long as a scan.
    if (has_tree_ && question.kind == Kind::nearest && !question.restriction.restricts()) {
      slices.expect_tree(dimension, question.k, start().concurrency);
    }
    Arrays answer;
    if (slices.next(queries.rows) == queries.rows) {
      in_turn([&] { answer = index_.answer(question, queries); });
      return answer;
    }
    auto const parts = ask_in_slices(question, queries, slices, pause);
    in_turn([&] {
      for (Arrays const& part : parts) {
        answer.push_back(joined(part));
      }
    });
    return answer;
  }

  std::vector<std::vector<double>> summary() const override { return index_.columns(); }

  std::map<std::string, std::int64_t> statistics() const override {
    Statistics counts;
    in_turn([&] { counts = index_.statistics(); });
    return {{"first_round", counts.first_round},
            {"second_round", counts.second_round},
            {"next_filter", counts.next_filter},
            {"unfiltered", counts.unfiltered},
            {"tree", counts.tree}};
  }

private:
  /// The parts of each array of the answer.
  std::vector<Arrays> ask_in_slices(Question& question, Points const& queries, Slices& slices,
                                    std::function<void()> const& pause) const {
    bool const self = question.queries == nullptr;
    check_groups(question.restriction, size, queries.rows,
                 self ? std::optional(question.self) : std::nullopt);
    if (question.kind != Kind::nearest) {
      check_radii(options_, question.radii, queries.rows);
    }
    std::vector<double> const radii = question.radii;
    std::vector<std::int64_t> const groups = question.restriction.query_groups;

    std::vector<Arrays> parts;
    WithinLists so_far;
    for (std::int64_t first = 0, count = 0; first < queries.rows; first += count) {
      count = slices.next(queries.rows - first);
      if (radii.size() > 1) {
        question.radii = part_of(radii, first, count);
      }
      if (!self && !groups.empty()) {
        question.restriction.query_groups = part_of(groups, first, count);
      }
      in_turn([&] {
        auto const began = std::chrono::steady_clock::now();
        Arrays answer = answer_from(question, queries.slice(first, count), self ? 0 : first);
        slices.took(
            std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
        if (question.kind == Kind::within) {
          if (first > 0) {
            continue_offsets(answer[2], so_far.total);
          }
          so_far.total += answer[0].rows;
          if (so_far.total > most_neighbours_in_memory()) {
            refuse_size(so_far);
          }
        }
        parts.resize(answer.size());
        for (std::size_t i = 0; i < answer.size(); ++i) {
          parts[i].push_back(answer[i]);
        }
      });
      pause();
    }
    return parts;
  }

  /// Errors count queries from `first`.
  Arrays answer_from(Question const& question, Points const& slice, std::int64_t first) const {
    try {
      return index_.answer(question, slice);
    } catch (BadValue const& bad) {
      throw BadValue(bad.role(), first + bad.row(), bad.column(), bad.problem());
    } catch (Error const& error) {
      if (first == 0) {
        throw;
      }
      throw Error("counting queries from row " + std::to_string(first) + ", " + error.what());
    }
  }

  Answering<IndexBase> index_;
  Options options_;
  bool has_tree_ = false;
};

} // namespace

std::shared_ptr<Searcher> make_index(Array const& references, Options options) {
  std::shared_ptr<Searcher> searcher;
  options.borrow = true;
  in_turn([&] { searcher = share(LocalSearcher(device_copy(references), options)); });
  return searcher;
}

} // namespace kith::python
