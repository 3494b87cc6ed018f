#pragma once

#include "io/text/table.hpp"

namespace kith::io {

/// How a line at the top of a table compares with the rows below it. This tells a header that has
/// numbers among its names, such as `0,1,label` or `400,410,420`, from a point.
struct Contrast {
  /// Its numbers rise or fall strictly, and there are at least two.
  bool ordered = false;
  /// Its numbers are whole, and most of those below are not.
  bool whole_over_fractions = false;
  /// Its numbers are regular in a way that is rare in a point, and that the rows below are not.
  bool regular = false;
  /// A word that it has where all the rows below have a number, if there is one.
  std::string word_over_numbers{};
  /// It has a word such as `class` or `id`, which does not come again below.
  bool usual_name = false;
};

/// `below` is where the line ends.
Contrast contrast_of(Fields const& line, Position below, Table const& table);

} // namespace kith::io
