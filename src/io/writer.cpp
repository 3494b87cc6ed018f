#include "io/writer.hpp"

#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/formats/formats.hpp"
#include "io/limits.hpp"
#include "io/output/encoding.hpp"

namespace kith::io {
namespace {

Format output_format(std::string const& path, Content content) {
  if (file_of(path) != path) {
    fail(path, "an HDF5 output is a file of its own. Leave out the name of the dataset.");
  }
  Format const format = format_of(path);
  bool const indices = content == Content::indices;
  bool const known = format == Format::table || format == Format::npy || format == Format::hdf5 ||
                     format == (indices ? Format::ivecs : Format::fvecs);
  if (!known || ends_with(lower_case(path), ".gz")) {
    fail(path, "Kith does not write {} in this format. Use .npy, {}, .h5 or .csv.",
         indices ? "indices" : "distances", indices ? ".ivecs" : ".fvecs");
  }
  return format;
}

class ResultWriter final : public Writer {
public:
  ResultWriter(std::string const& path, Format format, Content content, ResultShape const& shape,
               Opening opening)
      : file_(path, opening), shape_(shape) {
    if (format == Format::npy) {
      sections_ = {start_npy(file_, content, shape)};
    } else if (format == Format::hdf5) {
      sections_ = start_hdf5(file_, shape);
    } else if (format == Format::table) {
      sections_ = {start_csv(file_, shape)};
    } else {
      sections_ = {start_vecs(file_, content, shape)};
    }
  }

  Placement placement() const override {
    if (file_.is_stream()) {
      return Placement::in_order;
    }
    return sections_.front().row_bytes == 0 ? Placement::by_offset : Placement::by_row;
  }

  void write(ResultRows const& rows) override {
    check(rows);
    // In pieces, so that the encoded copy of a large batch stays small.
    std::int64_t const step = 1 + limits::mebibyte / 4 / std::max<std::int64_t>(shape_.k, 1);
    for (std::int64_t done = 0; done < rows.count; done += step) {
      ResultRows const piece = part(rows, done, std::min(step, rows.count - done));
      for (Section const& section : sections_) {
        file_.write_at(placement() == Placement::by_row
                           ? section.offset + piece.first * section.row_bytes
                           : file_.position(),
                       section.encode(piece));
      }
    }
  }

  std::string encode(ResultRows const& rows) const override {
    check(rows);
    if (sections_.size() != 1) {
      fail(file_.name(), "the rows of this format are not one run of bytes.");
    }
    return sections_.front().encode(rows);
  }

  void write_at(std::int64_t offset, std::string_view bytes) override {
    file_.write_at(offset, bytes);
  }
  void sync() override { file_.sync(); }
  void commit() override { file_.commit(); }
  void keep() override { file_.keep(); }

private:
  void check(ResultRows const& rows) const {
    if (rows.count != 0 &&
        (rows.first < 0 || rows.count < 0 || rows.count > shape_.queries - rows.first)) {
      fail(file_.name(), "cannot write {} rows from row {} of {}.", rows.count, rows.first,
           shape_.queries);
    }
  }

  /// The array that a format does not store may be null.
  ResultRows part(ResultRows const& rows, std::int64_t skipped, std::int64_t count) const {
    std::size_t const values = to_size(skipped * shape_.k);
    auto const* const distances = static_cast<char const*>(rows.distances);
    return {rows.first + skipped, count, rows.indices == nullptr ? nullptr : rows.indices + values,
            distances == nullptr ? nullptr : distances + values * size_of(shape_.distance_type)};
  }

  OutputFile file_;
  ResultShape shape_;
  std::vector<Section> sections_;
};

} // namespace

std::unique_ptr<Writer> open_writer(std::string const& path, Content content,
                                    ResultShape const& shape, Opening opening) {
  if (saturated_product(shape.queries, shape.k) > std::int64_t{1} << 56) {
    fail(path, "{} rows of {} neighbours are more than a file can hold.", shape.queries, shape.k);
  }
  return std::make_unique<ResultWriter>(path, output_format(path, content), content, shape,
                                        opening);
}

} // namespace kith::io
