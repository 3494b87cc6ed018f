#include "analysis/summary.hpp"

#include "analysis/column_totals.hpp"
#include "engine/source_reader.hpp"

namespace kith {

RowPass pass_over(Communicator const& comm, Points const& points, std::int64_t first) {
  return [&comm, points, first](auto const& take) { comm.together([&] { take(points, first); }); };
}

RowPass pass_over(Communicator const& comm, ExecutionSpace const& space, RowSource const& source,
                  Progress const& progress) {
  return [&comm, &source, space, progress](auto const& take) {
    SourceReader(source).for_each_part(comm, space, Pauses(comm, progress), take);
  };
}

Summary summary_of(Communicator const& comm, ExecutionSpace const& space, std::int64_t columns,
                   RowPass const& pass) {
  ColumnTotals totals(columns);
  pass([&](Points const& part, std::int64_t first) { totals.add(space, part, first); });
  totals.count = comm.reduced(totals.count, Reduction::sum);
  comm.reduce(totals.minimum, Reduction::minimum);
  comm.reduce(totals.maximum, Reduction::maximum);
  comm.reduce(totals.digits, Reduction::sum);
  return totals.summary();
}

} // namespace kith
