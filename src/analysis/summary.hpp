#pragma once

#include "analysis/column_totals.hpp"
#include "distributed/communicator.hpp"

namespace kith {

/// The summary of all ranks' rows: the same bits however they were divided. Collective.
Summary summary_of_all(Communicator const& comm, ColumnTotals mine);

} // namespace kith
