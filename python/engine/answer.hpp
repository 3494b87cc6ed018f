#pragma once

#include "engine/searcher.hpp"
#include "engine/views.hpp"

#include <kith/result.hpp>

namespace kith::python {

/// IndexBase or DistributedIndexBase, with the type of the distances chosen at run time.
template <class Base>
class Answering : public Base {
public:
  using Base::Base;

  /// `points` are the queries. In a self-search they are a run of the references, or none for all.
  Arrays answer(Question const& question, Points const& points) const {
    return question.float64 ? answer_as<double>(question, points)
                            : answer_as<float>(question, points);
  }

  std::vector<std::vector<double>> columns() const {
    Summary summary;
    in_turn([&] { summary = this->summary(); });
    return {summary.minimum, summary.maximum, summary.sum};
  }

private:
  template <class Distance>
  Arrays answer_as(Question const& question, Points const& points) const {
    ExecutionSpace const space;
    typename Base::Queries queries{points};
    if (question.queries == nullptr) {
      queries.self = question.self;
    }
    Restriction const& restriction = question.restriction;
    if (question.kind == Kind::nearest) {
      auto const found =
          this->template search_as<Distance>(space, queries, question.k, restriction);
      return {array_of(found.distances), array_of(found.indices)};
    }
    if (question.kind == Kind::within) {
      auto const found =
          this->template radius_as<Distance>(space, queries, question.radii, restriction);
      return {array_of(found.distances), array_of(found.indices), array_of(found.offsets)};
    }
    return {array_of(this->count_for(space, queries, question.radii, restriction))};
  }
};

} // namespace kith::python
