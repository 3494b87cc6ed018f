#include "api/index_state.hpp"

namespace kith {
namespace {

/// Runs a caller's function out of turn, so that it may use the index, or let other threads.
template <class Function>
auto out_of_turn(std::unique_lock<std::mutex>& lock, Function const& function) {
  return [&lock, &function](auto const& argument) {
    struct Retake {
      std::unique_lock<std::mutex>& lock;
      ~Retake() { lock.lock(); }
    };
    lock.unlock();
    Retake const retake{lock};
    return function(argument);
  };
}

Request with_pauses_out_of_turn(std::unique_lock<std::mutex>& lock, Request const& request) {
  Request copy = request;
  if (request.progress) {
    copy.progress = out_of_turn(lock, request.progress);
  }
  return copy;
}

} // namespace

IndexBase::IndexBase(ExecutionSpace const& space, References const& references,
                     Options const& options)
    : IndexBase(Communicator(), space, references, options) {}

IndexBase::IndexBase(Communicator const& ranks, ExecutionSpace const& space,
                     References const& references, Options const& options,
                     ExchangeOptions const& exchange)
    : IndexBase(ranks, space, references, options, exchange, Check::now) {}

IndexBase::IndexBase(Communicator const& ranks, ExecutionSpace const& space,
                     References const& references, Options const& options,
                     ExchangeOptions const& exchange, Check check)
    : state_(std::make_shared<State>(ranks, space, references, options, exchange, check)) {}

std::int64_t IndexBase::size() const {
  return state_->size();
}

std::int64_t IndexBase::dimension() const {
  return state_->dimension();
}

std::int64_t IndexBase::index_offset() const {
  return state_->index_offset();
}

Filter IndexBase::filter() const {
  return state_->filter();
}

Statistics IndexBase::statistics() const {
  std::lock_guard const lock(state_->turn);
  return state_->statistics;
}

Seconds IndexBase::seconds() const {
  std::lock_guard const lock(state_->turn);
  return state_->seconds;
}

ExchangeStatistics IndexBase::exchange_statistics() const {
  std::lock_guard const lock(state_->turn);
  return state_->exchange_statistics();
}

Summary IndexBase::summary(ExecutionSpace const& space) const {
  std::lock_guard const lock(state_->turn);
  return state_->summary(space);
}

Result IndexBase::answer(ExecutionSpace const& space, Request const& request,
                         Restriction const& restriction) const {
  std::unique_lock lock(state_->turn);
  return state_->answer(space, with_pauses_out_of_turn(lock, request), restriction, nullptr);
}

void IndexBase::answer(ExecutionSpace const& space, Request const& request,
                       Restriction const& restriction, Receiver const& receiver) const {
  std::unique_lock lock(state_->turn);
  Receiver unlocking = receiver;
  unlocking.take = out_of_turn(lock, receiver.take);
  state_->answer(space, with_pauses_out_of_turn(lock, request), restriction, &unlocking);
}

Plan IndexBase::plan(Request const& request, Restriction const& restriction,
                     Receiver const& receiver) const {
  std::lock_guard const lock(state_->turn);
  return state_->plan(request, restriction, receiver.take ? &receiver : nullptr);
}

Clusters IndexBase::clusters(ExecutionSpace const& space, Radii const& radius,
                             std::int64_t min_samples, Progress const& progress) const {
  std::unique_lock lock(state_->turn);
  return state_->clusters(space, radius, min_samples,
                          progress ? out_of_turn(lock, progress) : Progress());
}

std::vector<std::int64_t> IndexBase::pair_counts(ExecutionSpace const& space, Radii const& edges,
                                                 std::optional<References> const& queries,
                                                 Progress const& progress) const {
  std::unique_lock lock(state_->turn);
  return state_->pair_counts(space, edges, queries,
                             progress ? out_of_turn(lock, progress) : Progress());
}

Plan IndexBase::plan_clusters(Radii const& radius, std::int64_t min_samples) const {
  std::lock_guard const lock(state_->turn);
  return state_->plan_clusters(radius, min_samples);
}

Plan IndexBase::plan_pair_counts(Radii const& edges,
                                 std::optional<References> const& queries) const {
  std::lock_guard const lock(state_->turn);
  return state_->plan_pair_counts(edges, queries);
}

Result search(ExecutionSpace const& space, IndexBase::References const& references,
              Request const& request, Options const& options, Restriction const& restriction) {
  struct OneSearch : IndexBase {
    OneSearch(ExecutionSpace const& space, References const& references, Options const& options)
        : IndexBase(Communicator(), space, references, options, {}, Check::late) {}
  };
  Options borrowing = options;
  borrowing.borrow = true;
  return OneSearch(space, references, borrowing).answer(space, request, restriction);
}

void release_memory() {
  pool::release();
}

} // namespace kith
