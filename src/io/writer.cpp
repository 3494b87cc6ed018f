#include "io/writer.hpp"

#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/limits.hpp"
#include "io/output/encoding.hpp"
#include "io/output/format.hpp"

#include <map>

namespace kith::io {
namespace {

class ResultWriter final : public Writer {
public:
  ResultWriter(std::shared_ptr<OutputFile> file, Content content, ResultShape const& shape)
      : owner_(std::move(file)), file_(*owner_), shape_(shape),
        placement_(placement_of(file_.path(), content, shape)) {
    OutputFormat const format = output_format(file_.path(), content, shape);
    if (content == Content::counts || content == Content::clusters || content == Content::classes) {
      shape_.k = 1;
    }
    if (format == OutputFormat::npy) {
      sections_ = {start_npy(file_, content, shape)};
    } else if (format == OutputFormat::hdf5 || format == OutputFormat::npz) {
      start_datasets(content, format);
    } else if (format == OutputFormat::ground_truth) {
      sections_ = start_ground_truth(file_, shape);
    } else if (format == OutputFormat::parquet) {
      sections_ = {start_parquet(file_, content, shape, ending_)};
    } else if (format == OutputFormat::csv || format == OutputFormat::tsv) {
      sections_ = {start_csv(file_, content, shape, format == OutputFormat::tsv ? '\t' : ',')};
    } else {
      sections_ = {start_vecs(file_, content, shape)};
    }
  }

  Placement placement() const override { return placement_; }

  void write(ResultRows const& rows) override {
    check(rows);
    if (shape_.neighbours) {
      fail(file_.name(), "rows of differing lengths have no fixed places.");
    }
    write_frames(rows);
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

  void write_after(std::int64_t neighbours, ResultRows const& rows) override {
    check(rows);
    if (rows.count == 0) {
      return;
    }
    std::int64_t const count = rows.offsets[rows.count];
    if (count > shape_.neighbours.value_or(0) - neighbours) {
      fail(file_.name(), "there are more neighbours than were counted. Did an input change?");
    }
    for (Section const& section : sections_) {
      file_.write_at(
          section.offset + neighbours * section.row_bytes,
          section.encode({0, count, rows.indices, rows.distances, nullptr, rows.shifts}));
    }
    write_frames(rows);
    // Only where rows end, so that no byte has two writers. The file's first offset is 0 already.
    std::vector<std::int64_t> offsets(rows.offsets + 1, rows.offsets + rows.count + 1);
    for (std::int64_t& offset : offsets) {
      offset += neighbours;
    }
    write_copy(0, rows.first + 1,
               {reinterpret_cast<char const*>(offsets.data()), 8 * offsets.size()});
  }

  void write_copy(std::size_t copy, std::int64_t first, std::string_view points) override {
    file_.write_at(others_.at(copy).offset + first * others_.at(copy).row_bytes, points);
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

  std::vector<Span> finished(std::int64_t queries, std::int64_t length) const override {
    std::int64_t const header = file_.header_bytes();
    if (placement_ == Placement::by_offset) {
      return {{0, header + length}};
    }
    // HDF5 has its own data between the arrays, so it is the rows to come that are left out.
    std::map<std::int64_t, std::int64_t> to_come{{file_.reserved(), file_.reserved()}};
    auto const leave_out = [&](Section const& section, std::int64_t first, std::int64_t end) {
      if (first < end) {
        to_come[header + section.offset + first * section.row_bytes] =
            header + section.offset + end * section.row_bytes;
      }
    };
    for (Section const& section : sections_) {
      shape_.neighbours ? leave_out(section, length, *shape_.neighbours)
                        : leave_out(section, queries, shape_.queries);
    }
    for (std::size_t at = 0; at < others_.size(); ++at) {
      shape_.neighbours ? leave_out(others_[at], queries + 1, shape_.queries + 1)
                        : leave_out(others_[at], 0, shape_.copies[at].rows);
    }
    for (Span const& span : ending_.spans) {
      to_come[span.offset] = span.offset + span.count;
    }
    if (frames_) {
      leave_out(*frames_, queries, shape_.queries);
    }
    std::vector<Span> spans;
    std::int64_t start = 0;
    for (auto const& [first, end] : to_come) {
      if (first > start) {
        spans.push_back({start, first - start});
      }
      start = end;
    }
    return spans;
  }

  void sync() override { file_.sync(); }
  void finish() override {
    if (ending_.write && file_.opening() != Opening::join) {
      file_.take_over();
      std::exchange(ending_.write, nullptr)();
    }
  }
  void commit() override {
    finish();
    file_.commit();
  }
  void keep() override { file_.keep(); }

private:
  void start_datasets(Content content, OutputFormat format) {
    bool const neighbours = content == Content::indices || content == Content::distances;
    auto const contents =
        neighbours ? std::vector{Content::indices, Content::distances} : std::vector{content};
    std::vector<Dataset> datasets(contents.size());
    std::transform(contents.begin(), contents.end(), datasets.begin(),
                   [&](Content one) { return dataset_of(one, shape_); });
    bool const shifts = neighbours && shape_.shifts;
    if (shifts) {
      datasets.push_back({"shifts", datasets.front().extents, std::nullopt});
      datasets.back().extents.push_back(3);
    }
    if (!shape_.frames.empty()) {
      datasets.push_back({"frames", {shape_.queries}, std::nullopt});
    }
    if (shape_.neighbours) {
      datasets.push_back({"offsets", {shape_.queries + 1}, std::nullopt});
    }
    for (PointCopy const& copy : shape_.copies) {
      datasets.push_back({copy.name,
                          copy.type ? std::vector{copy.rows, copy.columns} : std::vector{copy.rows},
                          copy.type});
    }
    std::vector<std::int64_t> const offsets = format == OutputFormat::npz
                                                  ? start_npz(file_, datasets, ending_)
                                                  : start_hdf5(file_, datasets, shape_);
    for (std::size_t at = 0; at < datasets.size(); ++at) {
      if (at < contents.size()) {
        sections_.push_back(raw_section(contents[at], shape_, offsets[at]));
      } else if (shifts && at == contents.size()) {
        sections_.push_back(shifts_section(offsets[at], datasets[at].row_bytes()));
      } else if (!shape_.frames.empty() && !frames_) {
        frames_ = {offsets[at], datasets[at].row_bytes(), {}};
      } else {
        others_.push_back({offsets[at], datasets[at].row_bytes(), {}});
      }
    }
  }

  void write_frames(ResultRows const& rows) {
    if (frames_) {
      std::vector<std::int64_t> frames(to_size(rows.count));
      for (std::int64_t row = 0; row < rows.count; ++row) {
        frames[to_size(row)] = shape_.frames.of(rows.first + row).frame;
      }
      file_.write_at(frames_->offset + rows.first * frames_->row_bytes,
                     {reinterpret_cast<char const*>(frames.data()), 8 * frames.size()});
    }
  }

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
    return {rows.first + skipped,
            count,
            rows.indices == nullptr ? nullptr : rows.indices + values,
            distances == nullptr ? nullptr : distances + values * size_of(shape_.distance_type),
            nullptr,
            rows.shifts == nullptr ? nullptr : rows.shifts + 3 * values};
  }

  std::shared_ptr<OutputFile> owner_;
  OutputFile& file_;
  ResultShape shape_;
  Placement placement_;
  Ending ending_;
  std::vector<Section> sections_;
  std::optional<Section> frames_;
  std::vector<Section> others_; ///< The offsets of compressed rows, or the copies of points.
};

} // namespace

FrameStarts::Place FrameStarts::of(std::int64_t query) const {
  if (empty()) {
    return {};
  }
  auto const frame = std::upper_bound(queries.begin(), queries.end(), query) - queries.begin() - 1;
  return {frame, queries[to_size(frame)], references[to_size(frame)]};
}

std::unique_ptr<Writer> open_writer(std::string const& path, Content content,
                                    ResultShape const& shape, Opening opening) {
  output_format(path, content, shape); // Refuses before the file is made.
  return open_writer(std::make_shared<OutputFile>(path, opening), content, shape);
}

std::unique_ptr<Writer> open_writer(std::shared_ptr<OutputFile> file, Content content,
                                    ResultShape const& shape) {
  return std::make_unique<ResultWriter>(std::move(file), content, shape);
}

Placement placement_of(std::string const& path, Content content, ResultShape const& shape) {
  OutputFormat const format = output_format(path, content, shape);
  if (temporary_path(path).empty()) {
    return Placement::in_order;
  }
  return format == OutputFormat::csv || format == OutputFormat::tsv ||
                 format == OutputFormat::parquet
             ? Placement::by_offset
         : shape.neighbours ? Placement::by_count
                            : Placement::by_row;
}

} // namespace kith::io
