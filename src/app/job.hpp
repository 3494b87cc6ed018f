#pragma once

// What every command that searches does before and after its own work.

#include "app/fingerprints.hpp"
#include "app/inputs.hpp"
#include "app/report.hpp"

namespace kith::app {

/// A command's open inputs.
struct Job {
  Arguments const& arguments; ///< With the box or cell that is searched.
  Inputs& inputs;
  Fingerprints& fingerprints;
  IndexBase const& index;
};

/// The rows as they are searched.
RowSource points_of(Input const& input, Arguments const& arguments);
ElementType distance_type_of(Arguments const& arguments, Inputs const& inputs);

/// Opens the inputs, plans, does the work unless it is a dry run, and reports. Collective.
void run_job(Runtime const& runtime, Arguments const& given,
             std::function<Plan(Job const&)> const& plan_of,
             std::function<void(Job const&, Account&)> const& work);

} // namespace kith::app
