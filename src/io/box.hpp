#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kith::io {

/// What a file says of the space that its points lie in.
struct Box {
  enum Kind {
    absent,    ///< It says nothing.
    open,      ///< It says that it is not periodic.
    periodic,  ///< It says that it is, and gives the sides.
    undecided, ///< It gives the sides, and does not say.
    unknown    ///< It has a box, whose sides cannot be told.
  };

  Kind kind = absent;
  /// The columns that hold positions, and the side along each; 0 for an open axis. There are no
  /// sides if the lattice vectors do not lie along the axes.
  std::vector<std::int64_t> columns{};
  std::vector<double> sides{};
  /// Three vectors, one after another, if the file gives a lattice; zeros for one that is open.
  std::vector<double> lattice{};
};

/// One of the frames of a trajectory.
struct Frame {
  std::int64_t rows = 0;
  Box box{};
};

} // namespace kith::io
