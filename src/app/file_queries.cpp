#include "app/file_queries.hpp"

namespace kith::app {

FileQueries::FileQueries(ExecutionSpace const& space, Input const& queries, Request const& request,
                         Outputs& outputs, Supervisor& supervisor, Account& account)
    : comm_(account.runtime.comm), space_(space), queries_(queries), request_(request),
      outputs_(outputs), supervisor_(supervisor), account_(account) {
  std::int64_t const piece = runs_in(account.plan.batch, comm_.size());
  comm_.together([&] {
    indices_ = Buffer("Kith::Result::indices", piece,
                      request.k * std::int64_t{sizeof(std::int64_t)}, on_gpu);
    distances_ = Buffer("Kith::Result::distances", piece,
                        point_bytes(account.distance_type, request.k), on_gpu);
  });
}

void FileQueries::fetch(Batch const& batch) {
  under_way_ = batch.pieces.whole().count;
  Stopwatch const watch;
  comm_.together([&] {
    queries_.read_to_device(space_, batch.pieces[comm_.rank()],
                            batch.queries.device(batch.pieces.place(comm_.rank()).first));
  });
  account_.seconds.read += watch.seconds();
}

template <class Distance>
void FileQueries::finish_piece(Batch const& batch, Buffer const& merged) const {
  Range const piece = batch.pieces[comm_.rank()];
  Points const points = batch.queries.points(queries_.reader().type(), batch.pieces.whole().count)
                            .slice(batch.pieces.place(comm_.rank()).first, piece.count);
  finish<Distance>(
      space_, request_, points, piece.first, merged.matrix<Neighbour>(piece.count),
      {indices_.matrix<std::int64_t>(piece.count), distances_.matrix<Distance>(piece.count)});
}

void FileQueries::deliver(Batch const& batch, Buffer const& merged) {
  Range const piece = batch.pieces[comm_.rank()];
  comm_.together([&] {
    if (piece.count > 0) {
      account_.distance_type == ElementType::float64 ? finish_piece<double>(batch, merged)
                                                     : finish_piece<float>(batch, merged);
      indices_.publish(space_, {0, piece.count});
      distances_.publish(space_, {0, piece.count});
    }
  });
  Stopwatch const watch;
  outputs_.write({piece.first, piece.count,
                  reinterpret_cast<std::int64_t const*>(indices_.outside()), distances_.outside()},
                 batch.pieces.whole().end());
  supervisor_.check();
  account_.seconds.write += watch.seconds();
}

} // namespace kith::app
