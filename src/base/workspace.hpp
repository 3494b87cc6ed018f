#pragma once

#include "base/arithmetic.hpp"
#include "base/kokkos_compat.hpp"

#include <stdexcept>
#include <utility>

namespace kith {

/// Device memory that is kept between searches, because allocating it takes as long as a small one.
class Workspace {
public:
  /// Each piece may waste this many bytes.
  static constexpr std::int64_t alignment = 256;

  explicit Workspace(std::string label) : label_(std::move(label)) {}

  std::int64_t size() const { return static_cast<std::int64_t>(storage_.size()); }

  /// Gives up all pieces, and makes room for `bytes`.
  void reset(ExecutionSpace const& space, std::int64_t bytes) {
    used_ = 0;
    if (bytes > size()) {
      storage_ = {};
      storage_ = uninitialised<Vector<char>>(space, label_, bytes);
    }
  }

  template <class T>
  T* take(std::int64_t count) {
    std::int64_t const first = round_up(used_, alignment);
    used_ = first + count * static_cast<std::int64_t>(sizeof(T));
    if (used_ > size()) {
      throw std::logic_error(label_ + " is smaller than its plan");
    }
    return reinterpret_cast<T*>(storage_.data() + first);
  }

  /// A piece that the next one may overwrite.
  template <class T>
  T* borrow(std::int64_t count) {
    std::int64_t const used = used_;
    T* const piece = take<T>(count);
    used_ = used;
    return piece;
  }

  template <class T>
  Matrix<T> take(std::int64_t rows, std::int64_t columns) {
    return Matrix<T>(take<T>(rows * columns), static_cast<std::size_t>(rows),
                     static_cast<std::size_t>(columns));
  }

private:
  std::string label_;
  Vector<char> storage_;
  std::int64_t used_ = 0;
};

} // namespace kith
