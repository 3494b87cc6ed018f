#pragma once

#include "app/runtime.hpp"
#include "io/reader.hpp"

#include <kith/learn.hpp>

#include <memory>

namespace kith::app {

/// A set of points in files, which every rank has open.
class Input {
public:
  /// Collective.
  Input(Runtime const& runtime, std::vector<std::string> const& paths,
        io::ReadOptions const& options);

  io::Reader& reader() const { return *reader_; }
  std::int64_t rows() const { return reader_->rows(); }
  std::int64_t columns() const { return reader_->columns(); }

  /// The rows as they are stored.
  RowSource stored() const;
  /// The rows as they will be once scale_by() has been called, which must come before any read.
  RowSource scaled() const;
  void scale_by(Scaling const& scaling) { scaled_ = kith::scaled(stored(), scaling); }

  /// The same error, with the file and the place in it. Collective.
  [[noreturn]] void blame(BadValue const& bad) const;

private:
  Runtime const& runtime_;
  std::unique_ptr<io::Reader> reader_;
  RowSource scaled_;
};

} // namespace kith::app
