#pragma once

// kith/learn.hpp for arrays that may be anywhere. Any thread may call these.

#include "backend/array.hpp"

#include <kith/learn_types.hpp>

#include <optional>

namespace kith::python {

/// The Fortran handle of a communicator, if a call is collective.
using Communicator = std::optional<int>;

enum class Prediction { vote, probabilities, regress };

/// `known` are the labels or the targets.
Array predict(Prediction prediction, Array const& distances, Array const& indices,
              Array const& known, std::int64_t classes, Voting const& voting);

ClassScores score_votes(Array const& truth, Array const& votes, std::int64_t classes,
                        Communicator comm);
RegressionScores score_regression(Array const& truth, Array const& predictions, Communicator comm);

Scaling fit_scaling(Array const& references, Scale scale, Communicator comm);
Array scaled(Array const& points, Scaling const& scaling);

} // namespace kith::python
