#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace kith {

/// Everything Kith throws. The message says what is wrong and what to do about it.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// An error that every rank has thrown at the same point, so that none is left waiting.
class SharedError : public Error {
public:
  using Error::Error;
};

/// A Progress function has stopped the work.
class Cancelled : public SharedError {
public:
  Cancelled() : SharedError("the search was cancelled.") {}
};

/// Which of a search's two point sets a value belongs to.
enum class Role { reference, query };

/// A coordinate that cannot be searched, such as a NaN. Rows and columns count from 0.
class BadValue : public Error {
public:
  BadValue(Role role, std::int64_t row, std::int64_t column, std::string problem)
      : Error(std::string(role == Role::reference ? "references" : "queries") + ", row " +
              std::to_string(row) + ", column " + std::to_string(column) + ": " + problem),
        role_(role), row_(row), column_(column), problem_(std::move(problem)) {}

  Role role() const { return role_; }
  std::int64_t row() const { return row_; }
  std::int64_t column() const { return column_; }
  /// The message without the place.
  std::string const& problem() const { return problem_; }

private:
  Role role_;
  std::int64_t row_;
  std::int64_t column_;
  std::string problem_;
};

} // namespace kith
