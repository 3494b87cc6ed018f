// PLY: the points are the element "vertex", and its properties other than lists are the columns.

#include "io/binary/records.hpp"
#include "io/columns.hpp"
#include "io/failure.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/ply_header.hpp"
#include "io/text/table.hpp"

namespace kith::io {
namespace {

using Element = std::vector<PlyElement>::const_iterator;

/// Steps through binary records, whose length varies with their lists.
class Walker {
public:
  Walker(InputFile& file, std::int64_t offset) : file_(file), offset_(offset) {}

  std::int64_t offset() const { return offset_; }

  /// Passes one record. Unless `out` is null, copies all but the lists there, and moves `out` on.
  void step(PlyElement const& element, char*& out) {
    for (PlyProperty const& property : element.properties) {
      if (property.length_type) {
        double length = -1;
        convert(take(property.length_type->size), *property.length_type, 1, &length,
                ElementType::float64);
        if (!(length >= 0 && length <= static_cast<double>(file_.size()))) {
          fail(file_.path(), "a list before byte {} has {} entries. The file is damaged.", offset_,
               length);
        }
        skip(static_cast<std::int64_t>(length) * property.type.size);
      } else if (out != nullptr) {
        out = std::copy_n(take(property.type.size), property.type.size, out);
      } else {
        skip(property.type.size);
      }
    }
  }

  void pass(PlyElement const& element, std::int64_t count) {
    char* nowhere = nullptr;
    bool const varies = element.has_lists();
    for (std::int64_t const start = offset_; count-- > 0;) {
      step(element, nowhere);
      if (!varies) {
        skip(saturated_product(std::exchange(count, 0), offset_ - start));
      }
    }
  }

private:
  void skip(std::int64_t bytes) {
    if (bytes > file_.size() - offset_) {
      fail(file_.path(), "the header promises more than {} bytes hold. The file is cut short.",
           file_.size());
    }
    offset_ += bytes;
  }

  char const* take(std::int64_t bytes) {
    std::int64_t const start = offset_;
    skip(bytes);
    if (offset_ > buffer_offset_ + length_of(buffer_)) {
      buffer_ = file_.read(start, std::min<std::int64_t>(file_.size() - start, 65536));
      buffer_offset_ = start;
    }
    return buffer_.data() + (start - buffer_offset_);
  }

  InputFile& file_;
  std::int64_t offset_;
  std::string buffer_;
  std::int64_t buffer_offset_ = 0;
};

bool more_follows(PlyHeader const& header, Element vertex) {
  return std::any_of(vertex + 1, header.elements.end(),
                     [](PlyElement const& element) { return element.count > 0; });
}

/// For vertices with lists: walks them once, and notes where to start again.
Records::Fetch walking(Input const& file, Walker& walker, PlyElement const& vertex) {
  constexpr std::int64_t stride = 4096;
  std::vector<std::int64_t> starts;
  for (std::int64_t row = 0; row < vertex.count; row += stride) {
    starts.push_back(walker.offset());
    walker.pass(vertex, std::min(stride, vertex.count - row));
  }
  return [file, vertex, starts](std::int64_t first, std::int64_t count, char* out) {
    Walker rows(*file, starts[to_size(first / stride)]);
    rows.pass(vertex, first % stride);
    while (count-- > 0) {
      rows.step(vertex, out);
    }
  };
}

Records binary_vertices(Input const& file, PlyHeader const& header, Element vertex) {
  Walker walker(*file, header.end.offset);
  for (auto element = header.elements.begin(); element != vertex; ++element) {
    walker.pass(*element, element->count);
  }
  Records records{file->path(), vertex->count};
  for (PlyProperty const& property : vertex->properties) {
    if (!property.length_type) {
      records.fields.push_back({records.row_bytes, property.type});
      records.row_bytes += property.type.size;
    }
  }
  if (vertex->has_lists()) {
    records.fetch = walking(file, walker, *vertex);
    records.parallel = file->random_access();
  } else {
    store_in(records, file, walker.offset(), std::nullopt, false);
    walker.pass(*vertex, vertex->count);
  }
  // Some writers end the file with a line break. More than that would be vertices left uncounted.
  if (!more_follows(header, vertex) && file->size() - walker.offset() > 2) {
    fail(file->path(), "the header promises {} vertices, but {} more bytes follow them.",
         vertex->count, file->size() - walker.offset());
  }
  return records;
}

void drop_lists(PlyElement const& vertex, Fields& fields) {
  Fields kept;
  std::size_t next = 0;
  for (PlyProperty const& property : vertex.properties) {
    if (next < fields.size() && !property.length_type) {
      kept.push_back(fields[next]);
    } else if (next < fields.size()) {
      next += to_size(to_count(fields[next]).value_or(length_of(fields)));
    }
    next = std::min(next, fields.size()) + 1;
  }
  // A row that does not end with its last property gets no fields, which refuses it.
  fields = next == fields.size() ? kept : Fields{};
}

Table text_vertices(Input const& file, PlyHeader const& header, Element vertex) {
  Lines lines(*file, header.end);
  for (auto element = header.elements.begin(); element != vertex; ++element) {
    for (std::int64_t row = 0;
         row < element->count && !element->properties.empty() && lines.next();) {
      row += trimmed(lines.text()).empty() ? 0 : 1;
    }
  }
  Table table{file, {}, lines.end(), {}, vertex->count};
  table.more_follows = more_follows(header, vertex);
  if (vertex->has_lists()) {
    table.tidy = [element = *vertex](Fields& fields) { drop_lists(element, fields); };
  }
  return table;
}

} // namespace

std::unique_ptr<Reader> open_ply(Input const& file, ReadOptions const& options) {
  PlyHeader const header = read_ply_header(*file);
  auto const vertex =
      std::find_if(header.elements.begin(), header.elements.end(),
                   [](PlyElement const& element) { return element.name == "vertex"; });
  if (vertex == header.elements.end()) {
    fail(file->path(), "there is no element \"vertex\".");
  }
  Columns columns;
  for (PlyProperty const& property : vertex->properties) {
    if (!property.length_type) {
      columns.names.push_back(property.name);
    }
  }
  columns.count = length_of(columns.names);
  check_column_count(file->path(), columns.count);
  columns.coordinates = xyz_columns(columns.names);
  if (columns.coordinates.empty() && options.columns.empty()) {
    fail(file->path(), "the vertices have no x, y and z, but {}. Choose among them with --columns.",
         listed(columns.names));
  }

  if (header.binary) {
    Records records = binary_vertices(file, header, vertex);
    records.columns = std::move(columns);
    return read_records(std::move(records), options);
  }
  Table table = text_vertices(file, header, vertex);
  table.columns = std::move(columns);
  return read_table(std::move(table), options);
}

} // namespace kith::io
