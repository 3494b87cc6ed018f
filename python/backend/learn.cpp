#include "backend/learn.hpp"

#include "backend/views.hpp"

#include <kith/learn.hpp>

namespace kith::python {
namespace {

MPI_Comm handle_of(Communicator comm) {
  return comm ? MPI_Comm_f2c(*comm) : MPI_COMM_NULL;
}

template <class Distance>
Array predict_as(Prediction prediction, Array const& distances, Array const& indices,
                 Array const& known, std::int64_t classes, Voting const& voting) {
  ExecutionSpace const space;
  Neighbours<Distance> const found{matrix_of<std::int64_t>(indices),
                                   matrix_of<Distance>(distances)};
  if (prediction == Prediction::vote) {
    return array_of(vote(space, found, vector_of<std::int64_t>(known), voting));
  }
  if (prediction == Prediction::probabilities) {
    return array_of(probabilities(space, found, vector_of<std::int64_t>(known), classes, voting));
  }
  Array means = array_of(regress(space, found, matrix_of<double>(known), voting));
  means.is_vector = known.is_vector;
  return means;
}

} // namespace

Array predict(Prediction prediction, Array const& distances, Array const& indices,
              Array const& known, std::int64_t classes, Voting const& voting) {
  if (distances.rows != indices.rows || distances.columns != indices.columns) {
    throw Error(
        "the distances and the indices differ in shape. Give both as search() returns them.");
  }
  Array result;
  in_turn([&] {
    auto const predict = distances.is_float64() ? predict_as<double> : predict_as<float>;
    result = predict(prediction, on_device(distances), on_device(indices), on_device(known),
                     classes, voting);
  });
  return result;
}

ClassScores score_votes(Array const& truth, Array const& votes, std::int64_t classes,
                        Communicator comm) {
  ClassScores scores;
  in_turn([&] {
    scores = kith::score_votes(ExecutionSpace(), vector_of<std::int64_t>(on_device(truth)),
                               vector_of<std::int64_t>(on_device(votes)), classes, handle_of(comm));
  });
  return scores;
}

RegressionScores score_regression(Array const& truth, Array const& predictions, Communicator comm) {
  RegressionScores scores;
  in_turn([&] {
    scores = kith::score_regression(ExecutionSpace(), matrix_of<double>(on_device(truth)),
                                    matrix_of<double>(on_device(predictions)), handle_of(comm));
  });
  return scores;
}

Scaling fit_scaling(Array const& references, Scale scale, Communicator comm) {
  Scaling scaling;
  in_turn([&] {
    scaling = kith::fit_scaling(ExecutionSpace(), points_of(references), scale, handle_of(comm));
  });
  return scaling;
}

Array scaled(Array const& points, Scaling const& scaling) {
  Array result;
  in_turn([&] { result = array_of(kith::scaled(ExecutionSpace(), points_of(points), scaling)); });
  return result;
}

} // namespace kith::python
