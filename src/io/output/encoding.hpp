#pragma once

#include "io/output/output_file.hpp"

#include <functional>
#include <numeric>

namespace kith::io {

/// One array of a result, as an output format stores it.
struct Section {
  std::int64_t offset = 0;    ///< From the end of the header.
  std::int64_t row_bytes = 0; ///< 0 where rows vary in length.
  std::function<std::string(ResultRows const&)> encode;
};

/// An array in a binary file.
struct Dataset {
  std::string name;
  std::vector<std::int64_t> extents;
  std::optional<ElementType> type; ///< None for int64.

  std::int64_t element_bytes() const {
    return type ? static_cast<std::int64_t>(size_of(*type)) : 8;
  }
  std::int64_t row_bytes() const {
    return std::accumulate(extents.begin() + 1, extents.end(), element_bytes(), std::multiplies());
  }
};

/// What the owner still has to write once all rows are there.
struct Ending {
  std::vector<Span> spans; ///< Where it writes into the same file.
  std::function<void()> write;
};

/// Each of these starts `file` in its format, or checks a file that was started before.
Section start_csv(OutputFile& file, Content content, ResultShape const& shape, char separator);
Section start_npy(OutputFile& file, Content content, ResultShape const& shape);
Section start_vecs(OutputFile& file, Content content, ResultShape const& shape);
Section start_parquet(OutputFile& file, Content content, ResultShape const& shape, Ending& ending);
/// The ground truth of DiskANN and big-ann-benchmarks: the indices, and the distances.
std::vector<Section> start_ground_truth(OutputFile& file, ResultShape const& shape);
/// These give the offset of each dataset.
std::vector<std::int64_t> start_npz(OutputFile& file, std::vector<Dataset> const& datasets,
                                    Ending& ending);
std::vector<std::int64_t> start_hdf5(OutputFile& file, std::vector<Dataset> const& datasets,
                                     ResultShape const& shape);

/// A content, just as it lies in memory; but classes are stored by their values.
Section raw_section(Content content, ResultShape const& shape, std::int64_t offset = 0);
/// What a .npy file has before the array.
std::string npy_header(Dataset const& array);
/// The shifts, as int64.
Section shifts_section(std::int64_t offset, std::int64_t row_bytes);
/// The array that holds a content.
Dataset dataset_of(Content content, ResultShape const& shape);

} // namespace kith::io
