#include "analysis/summary.hpp"

namespace kith {

Summary summary_of_all(Communicator const& comm, ColumnTotals mine) {
  mine.count = comm.reduced(mine.count, Reduction::sum);
  comm.reduce(mine.minimum, Reduction::minimum);
  comm.reduce(mine.maximum, Reduction::maximum);
  comm.reduce(mine.digits, Reduction::sum);
  return mine.summary();
}

} // namespace kith
