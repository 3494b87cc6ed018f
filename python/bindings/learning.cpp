#include "backend/learn.hpp"
#include "bindings/bindings.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace kith::python {

void bind_learning(nb::module_& module) {
  using namespace nb::literals;
  nb::call_guard<WithoutGil> const unlocked;
  module.def(
      "predict",
      [](int prediction, Array const& distances, Array const& indices, Array const& known,
         std::int64_t classes, int weights, std::int64_t k) {
        return predict(Prediction{prediction}, distances, indices, known, classes,
                       {Weights{weights}, k});
      },
      unlocked);
  module.def(
      "score_votes",
      [](Array const& truth, Array const& votes, std::int64_t classes, Communicator comm) {
        ClassScores const scores = score_votes(truth, votes, classes, comm);
        return std::tuple(scores.accuracy(), scores.confusion);
      },
      "truth"_a, "votes"_a, "classes"_a, "comm"_a.none(), unlocked);
  module.def(
      "score_regression",
      [](Array const& truth, Array const& predictions, Communicator comm) {
        RegressionScores const scores = score_regression(truth, predictions, comm);
        return std::tuple(scores.rmse, scores.r2);
      },
      "truth"_a, "predictions"_a, "comm"_a.none(), unlocked);
  module.def(
      "fit_scaling",
      [](Array const& references, int scale, Communicator comm) {
        Scaling const scaling = fit_scaling(references, Scale{scale}, comm);
        return std::tuple(scaling.origin, scaling.unit);
      },
      "references"_a, "scale"_a, "comm"_a.none(), unlocked);
  module.def(
      "scaled",
      [](Array const& points, std::vector<double> origin, std::vector<double> unit) {
        return scaled(points, {std::move(origin), std::move(unit)});
      },
      unlocked);
}

} // namespace kith::python
