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
    unknown,   ///< It has a box, whose sides cannot be told.
    triclinic  ///< Its periodic lattice vectors do not lie along the axes.
  };

  Kind kind = absent;
  /// The columns that hold positions, and the side along each; 0 for an open axis.
  std::vector<std::int64_t> columns{};
  std::vector<double> sides{};
};

} // namespace kith::io
