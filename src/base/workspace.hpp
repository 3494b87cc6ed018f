#pragma once

#include "base/arithmetic.hpp"
#include "base/views.hpp"

#include <stdexcept>
#include <utility>

namespace kith {

/// One allocation, from which a step of a search takes its buffers.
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
      if (size() > 0) {
        space.fence(); // The pool may give the old storage to a search on another stream.
      }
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

/// More would not make a search faster.
inline constexpr std::int64_t ample_working_memory = std::int64_t{1792} << 20U;

/// The working memory of a search: `limit`, or if that is 0 a part of what is free.
std::int64_t working_memory(std::int64_t limit);

/// The parts of the working memory, in eighths. The last eighth is for further prepared copies.
enum class Eighths { staging = 1, lists = 2, scan = 4 };

/// How many of `count` queries to take at a time, if `workspace` needs `fixed` bytes and `each` for
/// every query. Batches are even. Returns 0 if not even one query fits the part.
std::int64_t batch_size(std::int64_t limit, Eighths part, Workspace const& workspace,
                        std::int64_t count, std::int64_t each, std::int64_t fixed = 0);

} // namespace kith
