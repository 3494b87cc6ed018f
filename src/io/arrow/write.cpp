// Results as Parquet, with a row for each query. Its pages have no fixed places, so the ranks write
// plain rows, which a later run can resume, and at the end the owner makes the table of those.
// A plain row is its length as an int64, and then that many indices, distances, or both,
// and any shifts.

#include "io/arrow/utf8.hpp"
#include "io/basics.hpp"
#include "io/binary/stored_type.hpp"
#include "io/failure.hpp"
#include "io/limits.hpp"
#include "io/output/encoding.hpp"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <arrow/table_builder.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>

#include <cmath>

namespace kith::io {
namespace {

constexpr std::int64_t group_bytes = 8 * limits::mebibyte;

/// The bytes that each value of a plain row has in its arrays.
struct Widths {
  std::int64_t index;
  std::int64_t distance;
  std::int64_t shift;
};

struct Row {
  std::int64_t query;
  std::int64_t length;
  char const* indices;
  char const* distances;
  char const* shifts;
  FrameStarts::Place place;

  std::int64_t index(std::int64_t at = 0) const { return load<std::int64_t>(indices + 8 * at); }
};

struct Column {
  std::shared_ptr<arrow::Field> field;
  std::function<arrow::Status(arrow::ArrayBuilder&, Row const&)> append;
};

template <class Builder, class Value>
arrow::Status append(arrow::ArrayBuilder& builder, std::optional<Value> const& value) {
  if (!value) {
    return builder.AppendNull();
  }
  if constexpr (std::is_same_v<Builder, arrow::StringBuilder>) {
    return static_cast<Builder&>(builder).Append(as_utf8(std::string(*value)));
  } else {
    return static_cast<Builder&>(builder).Append(*value);
  }
}

/// `value_of(row)` is null where it gives nothing.
template <class Type, class Function>
Column scalars(std::string name, Function value_of) {
  using Traits = arrow::TypeTraits<Type>;
  return {arrow::field(as_utf8(std::move(name)), Traits::type_singleton()),
          [value_of](arrow::ArrayBuilder& builder, Row const& row) {
            return append<typename Traits::BuilderType>(builder, std::optional(value_of(row)));
          }};
}

template <class Type, class Function>
Column lists(std::string name, Function value_of) {
  using Traits = arrow::TypeTraits<Type>;
  return {arrow::field(std::move(name), arrow::list(Traits::type_singleton())),
          [value_of](arrow::ArrayBuilder& builder, Row const& row) {
            auto& list = static_cast<arrow::ListBuilder&>(builder);
            arrow::Status status = list.Append();
            for (std::int64_t at = 0; at < row.length && status.ok(); ++at) {
              status = append<typename Traits::BuilderType>(*list.value_builder(),
                                                            std::optional(value_of(row, at)));
            }
            return status;
          }};
}

template <class Type>
Column distances() {
  using Value = typename Type::c_type;
  return lists<Type>("distances", [](Row const& row, std::int64_t at) {
    return load<Value>(row.distances + to_size(at) * sizeof(Value));
  });
}

std::vector<Column> columns_of(Content content, ResultShape const& shape) {
  using Integer = arrow::Int64Type;
  using Text = arrow::StringType;
  std::vector<Column> columns;
  if (!shape.frames.empty()) {
    columns.push_back(scalars<Integer>("frame", [](Row const& row) { return row.place.frame; }));
  }
  columns.push_back(
      scalars<Integer>("query", [](Row const& row) { return row.query - row.place.first_query; }));
  bool const neighbours = content == Content::indices || content == Content::distances;
  if (neighbours) {
    columns.push_back(
        lists<Integer>("neighbors", [](Row const& row, std::int64_t at) { return row.index(at); }));
    columns.push_back(shape.distance_type == ElementType::float64 ? distances<arrow::DoubleType>()
                                                                  : distances<arrow::FloatType>());
    for (int vector = 0; shape.shifts && vector < 3; ++vector) {
      columns.push_back(lists<arrow::Int32Type>(
          fmt::format("shift_{}", "abc"[vector]), [vector](Row const& row, std::int64_t at) {
            return load<std::int32_t>(row.shifts + 4 * (3 * at + vector));
          }));
    }
  } else if (content == Content::values) {
    for (std::size_t at = 0; at < shape.names.size(); ++at) {
      columns.push_back(scalars<arrow::DoubleType>(shape.names[at], [at](Row const& row) {
        auto const value = load<double>(row.distances + 8 * at);
        return std::isnan(value) ? std::nullopt : std::optional(value);
      }));
    }
  } else if (content == Content::classes) {
    auto const from = [](auto const& values) {
      return [&values](Row const& row) {
        return row.index() < 0 ? std::nullopt : std::optional(values.at(to_size(row.index())));
      };
    };
    columns.push_back(shape.class_values.empty()
                          ? scalars<Text>("label", from(shape.names))
                          : scalars<Integer>("label", from(shape.class_values)));
  } else {
    columns.push_back(scalars<Integer>(content == Content::counts ? "count" : "label",
                                       [](Row const& row) { return row.index(); }));
  }
  if (shape.query_name) {
    columns.push_back(scalars<Text>(
        "query_name", [&shape](Row const& row) { return shape.query_name(row.query); }));
  }
  if (shape.reference_name && neighbours) {
    columns.push_back(lists<Text>("names", [&shape](Row const& row, std::int64_t at) {
      return row.index(at) < 0
                 ? std::nullopt
                 : std::optional(shape.reference_name(row.place.first_reference + row.index(at)));
    }));
  }
  return columns;
}

/// Keeps an error from passing through the library.
class Sink final : public arrow::io::OutputStream {
public:
  explicit Sink(OutputFile& file) : file_(file) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> Tell() const override { return file_.position(); }
  arrow::Status Write(void const* data, std::int64_t count) override {
    try {
      file_.write_at(file_.position(), {static_cast<char const*>(data), to_size(count)});
    } catch (Error const&) {
      thrown_ = std::current_exception();
      return arrow::Status::IOError("the write failed");
    }
    return arrow::Status::OK();
  }

  void check(arrow::Status const& status) const {
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    if (!status.ok()) {
      fail(file_.name(), "cannot write the table: {}", status.message());
    }
  }
  template <class Value>
  Value take(arrow::Result<Value> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

private:
  OutputFile& file_;
  std::exception_ptr thrown_;
};

/// Reads a file from front to back.
class Bytes {
public:
  explicit Bytes(OutputFile const& file) : file_(file), offset_(file.header_bytes()) {}

  /// They last until the next call.
  char const* next(std::int64_t count) {
    if (length_of(buffer_) - used_ < count) {
      buffer_.erase(0, to_size(std::exchange(used_, 0)));
      file_.read({offset_, std::max(count, limits::mebibyte)},
                 [&](std::int64_t /*offset*/, std::string_view bytes) {
                   buffer_ += bytes;
                   offset_ += length_of(bytes);
                 });
    }
    if (count < 0 || length_of(buffer_) - used_ < count) {
      file_.fail_as_foreign();
    }
    return buffer_.data() + std::exchange(used_, used_ + count);
  }

private:
  OutputFile const& file_;
  std::int64_t offset_;
  std::string buffer_;
  std::int64_t used_ = 0;
};

void write_table(OutputFile const& rows, OutputFile& table, Content content,
                 ResultShape const& shape, Widths widths) {
  std::vector<Column> const columns = columns_of(content, shape);
  arrow::FieldVector fields;
  for (Column const& column : columns) {
    fields.push_back(column.field);
  }
  auto const parameters = std::make_shared<arrow::KeyValueMetadata>();
  for (auto const& [name, value] : shape.parameters) {
    parameters->Append(name, as_utf8(value));
  }
  auto const schema = arrow::schema(fields, parameters);
  auto const sink = std::make_shared<Sink>(table);
  arrow::MemoryPool* const pool = arrow::system_memory_pool();
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(pool)->disable_dictionary();
  if (arrow::util::Codec::IsAvailable(arrow::Compression::SNAPPY)) {
    properties.compression(arrow::Compression::SNAPPY);
  }
  auto const writer = sink->take(parquet::arrow::FileWriter::Open(
      *schema, pool, sink, properties.build(),
      parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  auto const builder = sink->take(arrow::RecordBatchBuilder::Make(schema, pool));
  Bytes bytes(rows);
  for (std::int64_t query = 0, held = 0; query < shape.queries; ++query) {
    auto const length = load<std::int64_t>(bytes.next(8));
    std::int64_t const size =
        saturated_product(length, widths.index + widths.distance + widths.shift);
    char const* const values = bytes.next(size);
    Row const row{query,
                  length,
                  values,
                  values + length * widths.index,
                  values + length * (widths.index + widths.distance),
                  shape.frames.of(query)};
    for (int at = 0; at < builder->num_fields(); ++at) {
      sink->check(columns[to_size(at)].append(*builder->GetField(at), row));
    }
    held += 8 + size;
    if (held >= group_bytes || query + 1 == shape.queries) {
      sink->check(writer->WriteTable(
          *sink->take(arrow::Table::FromRecordBatches({sink->take(builder->Flush())}))));
      held = 0;
    }
  }
  sink->check(writer->Close());
}

} // namespace

Section start_parquet(OutputFile& file, Content content, ResultShape const& shape, Ending& ending) {
  file.start_with("Unfinished results of Kith\n");
  bool const neighbours = content == Content::indices || content == Content::distances;
  Widths const widths{content == Content::values ? 0 : 8,
                      neighbours || content == Content::values
                          ? static_cast<std::int64_t>(size_of(shape.distance_type))
                          : 0,
                      neighbours && shape.shifts ? 12 : 0};
  ending.write = [&file, content, shape, widths] {
    write_table(file, file.replacement(), content, shape, widths);
  };
  return {0, 0, [widths, k = widths.distance > 0 ? shape.k : 1](ResultRows const& rows) {
            std::string bytes;
            for (std::int64_t row = 0; row < rows.count; ++row) {
              std::int64_t const first = rows.offsets != nullptr ? rows.offsets[row] : row * k;
              std::int64_t const length =
                  rows.offsets != nullptr ? rows.offsets[row + 1] - first : k;
              bytes.append(reinterpret_cast<char const*>(&length), 8);
              for (auto const& [array, width] :
                   {std::pair<void const*, std::int64_t>{rows.indices, widths.index},
                    {rows.distances, widths.distance},
                    {rows.shifts, widths.shift}}) {
                if (width * length > 0) {
                  bytes.append(static_cast<char const*>(array) + first * width,
                               to_size(length * width));
                }
              }
            }
            return bytes;
          }};
}

} // namespace kith::io
