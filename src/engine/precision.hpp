#pragma once

// Which precision of the precision cascade a search should stand on.

#include "scan/schedule.hpp"

#include <kith/options.hpp>

#include <functional>

namespace kith {

/// Whether the filter is likely to cost less than the keys of all eligible pairs.
bool is_worth_filtering(Shape const& shape, Filter filter);

/// Whether preparing so few references takes too little time to be worth doing in advance.
bool may_prepare_late(std::int64_t references, std::int64_t dimension);

/// The keys of this many queries take as long as preparing the references.
inline constexpr std::int64_t queries_worth_preparing = 4;

/// Chooses between int8 and fp16 for tensor cores. int8 multiplies and reads twice as fast, but
/// costs more to test and leaves more candidates. Only one copy is stored, so it is replaced once
/// searches have lost as much time with it as that takes.
class TensorChoice {
public:
  /// Makes the first choice, before any search is known.
  TensorChoice(std::int64_t references, std::int64_t dimension);

  bool is_int8() const { return int8_; }

  using HasRoom = std::function<bool()>;

  /// Each says whether the choice has changed. `has_room` is asked before a change to fp16.
  bool before_search(Shape const& shape, HasRoom const& has_room);
  /// `shape` has the queries whose lists were overflowed.
  bool after_overflow(Shape const& shape, HasRoom const& has_room);

private:
  bool lose(Shape const& shape, double nanoseconds, HasRoom const& has_room);

  bool int8_;
  bool overflowed_ = false; ///< Whether int8 was given up as too coarse for the data.
  double lost_ = 0;
};

} // namespace kith
