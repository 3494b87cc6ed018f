// A Parquet or Arrow table as rows. A list of numbers counts as a column for each of its values.

#include "io/arrow/blocks.hpp"
#include "io/arrow/cells.hpp"
#include "io/arrow/meaning.hpp"
#include "io/column_finder.hpp"
#include "io/column_names.hpp"
#include "io/columns.hpp"
#include "io/formats/formats.hpp"
#include "io/limits.hpp"
#include "io/parallel.hpp"

#include <atomic>
#include <cmath>
#include <numeric>

namespace kith::io {
namespace {

using Numbers = std::vector<std::int64_t>;

/// One of the table's own columns.
struct Field {
  std::string name;
  std::optional<StoredType> type; ///< Of its numbers.
  bool list = false;
  std::int64_t first = 0; ///< Its first column.
  std::int64_t width = 1;
};

/// Values of one field that are neighbours in the result too.
struct Run {
  int field;
  std::int64_t skipped; ///< Values of the field before them.
  std::int64_t count;
  std::int64_t to; ///< Their place in a row of the result.
};

/// A place in a block, from which decoding can go on.
struct Cursor {
  std::size_t block = 0;
  std::vector<int> fields{};
  Blocks::Next next{};
  Blocks::Batch batch{};
  std::int64_t row = 0; ///< The batch's first.
};

class TableReader final : public Reader {
public:
  TableReader(InputFile const& file, std::unique_ptr<Blocks> blocks, ReadOptions const& options)
      : path_(file.path()), blocks_(std::move(blocks)) {
    find_fields();
    set_index_aside();
    set_others_aside(options);
    std::sort(columns_.others.begin(), columns_.others.end());
    columns_ = select_columns(path_, std::move(columns_), options, notes_);
    require_numbers(columns_.coordinates, "Name the coordinates with --columns.");
    for (std::int64_t const column : columns_.coordinates) {
      StoredType const stored = *field_of(column).type;
      type_ = column == columns_.coordinates.front() ? element_type(stored)
                                                     : common_type(type_, element_type(stored));
      holds_float64_ |= stored == StoredType{StoredType::real, 8};
    }
    std::int64_t const bytes =
        std::max<std::int64_t>(columns(), 1) * static_cast<std::int64_t>(size_of(type_));
    if (limits::expands_too_far(file.size(), saturated_product(rows(), bytes))) {
      fail(path_,
           "the table claims {} rows of {} bytes, but the file has only {} bytes. It is damaged, "
           "or expands past the limit.",
           rows(), bytes, file.size());
    }
    if (options.columns.empty() && !options.like && !options.labels_for &&
        !field_of(columns_.coordinates.front()).list) {
      refuse_unclear_row_names(options);
    }
  }

  std::int64_t rows() const override { return blocks_->starts.back(); }
  Columns const& selection() const override { return columns_; }
  ElementType type() const override { return type_; }
  bool holds_float64() const override { return holds_float64_; }
  std::vector<std::string> notes() const override { return notes_; }
  std::vector<Source> sources() const override {
    return {{path_, {}, false, columns_.coordinates}};
  }
  bool labels_are_float32() const override {
    return std::all_of(columns_.labels.begin(), columns_.labels.end(), [&](std::int64_t column) {
      return field_of(column).type == StoredType{StoredType::real, 4};
    });
  }

  void read(std::int64_t first, std::int64_t count, void* out) override {
    copy(columns_.coordinates, first, count, static_cast<char*>(out), type_);
  }

  std::vector<std::string> ids(std::int64_t first, std::int64_t count) override {
    return columns_.id ? texts({*columns_.id}, first, count) : std::vector<std::string>{};
  }

  std::vector<std::string> labels(std::int64_t first, std::int64_t count) override {
    Numbers const& columns = columns_.labels;
    std::vector<std::string> found = texts(columns, first, count);
    for (std::size_t at = 0; at < found.size(); ++at) {
      std::int64_t const column = columns[at % columns.size()];
      // pandas writes NaN for a missing number.
      if (found[at].empty() || (field_of(column).type && ends_with(found[at], "nan"))) {
        fail(place_of(first + static_cast<std::int64_t>(at / columns.size()), column),
             "the label is missing. Fill it in, or remove the row.");
      }
    }
    return found;
  }

  std::vector<double> numbers_in(std::size_t width, std::int64_t first,
                                 std::int64_t count) override {
    Numbers const columns = columns_.first_labels(width);
    require_numbers(columns, "Save it as numbers.");
    std::vector<double> values = doubles(columns, first, count);
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (!std::isfinite(values[at])) {
        fail(place_of(first + static_cast<std::int64_t>(at / width), columns[at % width]),
             "{} is not a finite number. Fix the value.", values[at]);
      }
    }
    return values;
  }

  std::string place(std::int64_t row, std::int64_t coordinate) override {
    return place_of(row, columns_.coordinates.at(to_size(coordinate)));
  }

private:
  Field const& field_of(std::int64_t column) const {
    return fields_[to_size(owners_[to_size(column)])];
  }

  std::string place_of(std::int64_t row, std::int64_t column) const {
    return fmt::format("{}, row {}, {}", path_, row, column_title(columns_, column));
  }

  /// A list is as wide as its first row.
  void find_fields() {
    for (auto const& stored : blocks_->schema->fields()) {
      arrow::DataType const& type = storage_of(*stored->type());
      auto const number = static_cast<int>(fields_.size());
      Field field{stored->name(), number_type(type)};
      field.list = field.type && is_list(type);
      field.first = columns_.count;
      if (field.list && type.id() == arrow::Type::FIXED_SIZE_LIST) {
        field.width = static_cast<arrow::FixedSizeListType const&>(type).list_size();
      } else if (field.list) {
        for_each_batch({number}, 0, 1, 1, [&](arrow::RecordBatch const& batch, std::int64_t) {
          Cells const cells(batch.column(0));
          field.width = cells.start(1) - cells.start(0);
        });
      }
      field.width = std::max<std::int64_t>(field.width, 1);
      columns_.count += field.width;
      check_column_count(path_, columns_.count);
      for (std::int64_t place = 0; place < field.width; ++place) {
        columns_.names.push_back(field.list ? name_in_list(field.name, place) : field.name);
        owners_.push_back(number);
      }
      fields_.push_back(std::move(field));
    }
    kept_ = {};
  }

  /// The first level of a pandas index names the rows, and no level is a coordinate unasked.
  void set_index_aside() {
    for (std::string const& name : pandas_index(*blocks_->schema)) {
      for (Field const& field : fields_) {
        if (field.name == name && !field.list) {
          columns_.others.push_back(field.first);
          // An index without a name yields to a column that is named like an id.
          if (!columns_.id && !starts_with(name, "__index_level_")) {
            columns_.id = field.first;
          }
        }
      }
    }
  }

  /// Unless options say otherwise, the points are the one list, or with none the numbers.
  void set_others_aside(ReadOptions const& options) {
    if (options.labels_for || !options.columns.empty() ||
        (options.like && !options.like->names.empty())) {
      return;
    }
    Numbers const labels =
        options.like ? Numbers() : ColumnFinder(path_, columns_).list(options.label_columns);
    // Lists of integers beside an embedding are tokens or tags.
    std::vector<std::string> lists;
    bool has_reals = false;
    for (bool const integers : {true, false}) {
      std::vector<std::string> names;
      for (Field const& field : fields_) {
        if (field.list && field.type->is_real() != integers &&
            std::count(labels.begin(), labels.end(), field.first) == 0) {
          names.push_back(field.name);
        }
      }
      lists = names.empty() ? lists : names;
      has_reals = !integers && !names.empty();
    }
    if (!has_reals) {
      Numbers used = labels;
      used.insert(used.end(), columns_.others.begin(), columns_.others.end());
      if (!options.id_column.empty()) {
        used.push_back(ColumnFinder(path_, columns_).find(trimmed(options.id_column)).value_or(-1));
      }
      refuse_unreadable_vectors(used);
    }
    std::string const list = lists.empty() ? "" : only_candidate(path_, "list column", "", lists);
    for (std::int64_t column = 0; column < columns_.count; ++column) {
      Field const& field = field_of(column);
      if (lists.empty() ? !field.type : !field.list || field.name != list) {
        columns_.others.push_back(column);
      }
    }
  }

  /// What is left beside such a column, such as a score or tokens, is seldom what was meant.
  void refuse_unreadable_vectors(Numbers const& used) {
    std::int64_t const count = std::min<std::int64_t>(rows(), 16);
    for (int number = 0; number < length_of(fields_); ++number) {
      Field const& field = fields_[to_size(number)];
      if (field.type || names_an_id(field.name) ||
          std::count(used.begin(), used.end(), field.first) > 0) {
        continue;
      }
      arrow::DataType const& type = *blocks_->schema->field(number)->type();
      std::atomic<bool> found = nests_vectors(type);
      for_each_batch({number}, 0, found ? 0 : count, count,
                     [&](arrow::RecordBatch const& batch, std::int64_t) {
                       if (encodes_vectors(batch.column(0))) {
                         found = true;
                       }
                     });
      if (found) {
        fail(path_,
             "{} seems to hold vectors, but its type {} cannot be read as points. Save each as one "
             "flat list of numbers, or name other coordinates with --columns.",
             column_title(columns_, field.first), shown(type.ToString()));
      }
    }
    kept_ = {};
  }

  void require_numbers(Numbers const& columns, char const* advice) const {
    for (std::int64_t const column : columns) {
      if (!field_of(column).type) {
        fail(path_, "{} is of the type {}, and not of numbers or of lists of numbers. {}",
             column_title(columns_, column),
             shown(blocks_->schema->field(owners_[to_size(column)])->type()->ToString()), advice);
      }
    }
  }

  /// As for a text table, but by the first rows.
  void refuse_unclear_row_names(ReadOptions const& options) {
    std::int64_t const count = std::min<std::int64_t>({rows(), options.rows.value_or(200), 200});
    for (Field const& field : fields_) {
      bool const asked =
          (!options.id_column.empty() && field.first == columns_.id) ||
          std::count(columns_.labels.begin(), columns_.labels.end(), field.first) > 0;
      if (field.type && field.type->is_real() && !field.list && !asked && names_an_id(field.name)) {
        for (double const value : doubles({field.first}, 0, count)) {
          if (std::floor(value) < value) {
            fail_as_measured_id(path_ + ", " + column_title(columns_, field.first), field.first,
                                value);
          }
        }
      }
    }
    if (count >= 3 && may_be_counter(columns_)) {
      std::vector<double> const values = doubles({0}, 0, count);
      std::vector<double> counted(values.size());
      std::iota(counted.begin(), counted.end(), std::floor(values.front()));
      if (values == counted) {
        fail_as_counter(path_, columns_, values.front());
      }
    }
    kept_ = {};
  }

  /// Calls `function` with batches of these fields and their first rows, perhaps on several
  /// threads.
  void
  for_each_batch(std::vector<int> const& fields, std::int64_t first, std::int64_t count,
                 std::int64_t step,
                 std::function<void(arrow::RecordBatch const&, std::int64_t)> const& function) {
    check_range(*this, first, count);
    if (count == 0 || fields.empty()) {
      return;
    }
    Numbers const& starts = blocks_->starts;
    auto const block_of = [&](std::int64_t row) {
      return std::upper_bound(starts.begin(), starts.end(), row) - starts.begin() - 1;
    };
    std::int64_t const blocks = block_of(first + count - 1) - block_of(first) + 1;
    Cursor earlier = std::exchange(kept_, {});
    run_tasks(blocks, blocks_->parallel, [&](std::int64_t task) {
      std::size_t const block = to_size(block_of(first) + task);
      std::int64_t const end = std::min(first + count, starts[block + 1]);
      std::int64_t row = std::max(first, starts[block]);
      Cursor cursor = task == 0 ? std::move(earlier) : Cursor();
      if (row < end && (cursor.block != block || cursor.fields != fields || cursor.row > row)) {
        cursor = {}; // Its memory is free before the next is taken.
        cursor = {block, fields, blocks_->open(block, fields, step), nullptr, starts[block]};
      }
      while (row < end) {
        std::int64_t const held = cursor.row + (cursor.batch ? cursor.batch->num_rows() : 0);
        if (held > row) {
          function(*cursor.batch->Slice(row - cursor.row, std::min(held, end) - row), row);
          row = held;
          continue;
        }
        cursor.row = held;
        cursor.batch = cursor.next();
        if (!cursor.batch) {
          fail(path_, "the file is damaged: it promises row {}, but does not hold it.", held);
        }
      }
      if (end < starts[block + 1]) {
        kept_ = std::move(cursor);
      }
    });
  }

  /// Calls `function(run, cells, begin, end, row)` for each run of these columns, with some rows of
  /// a batch that starts at `row`.
  template <class Function>
  void for_each_run(Numbers const& columns, std::int64_t first, std::int64_t count,
                    Function const& function) {
    std::vector<Run> runs;
    std::vector<int> fields;
    for (std::int64_t to = 0; to < length_of(columns); ++to) {
      std::int64_t const column = columns[to_size(to)];
      int const field = owners_[to_size(column)];
      if (to == 0 || field != runs.back().field || column != columns[to_size(to - 1)] + 1) {
        runs.push_back({field, column - field_of(column).first, 0, to});
        fields.push_back(field);
      }
      ++runs.back().count;
    }
    std::sort(fields.begin(), fields.end());
    fields.erase(std::unique(fields.begin(), fields.end()), fields.end());
    std::int64_t width = 1;
    for (int const field : fields) {
      width += fields_[to_size(field)].width;
    }
    // So many values, and the rows that they go to, stay in the cache.
    std::int64_t const step =
        std::max((1 << 17) / width, std::min<std::int64_t>(length_of(fields), 512));
    for_each_batch(
        fields, first, count, step, [&](arrow::RecordBatch const& batch, std::int64_t row) {
          std::vector<Cells> cells;
          for (auto const& column : batch.columns()) {
            cells.emplace_back(column);
          }
          for (std::int64_t done = 0; done < batch.num_rows(); done += step) {
            for (Run const& run : runs) {
              auto const at =
                  std::lower_bound(fields.begin(), fields.end(), run.field) - fields.begin();
              function(run, cells[to_size(at)], done, std::min(done + step, batch.num_rows()), row);
            }
          }
        });
  }

  /// The place of a run's values in row `i` of a batch, which is row `row` of the table.
  std::int64_t start_of(Run const& run, Cells const& cells, std::int64_t i,
                        std::int64_t row) const {
    Field const& field = fields_[to_size(run.field)];
    std::int64_t const start = cells.start(i);
    if (std::int64_t const length = cells.start(i + 1) - start;
        field.list && (cells.is_null(i) || length != field.width)) {
      std::string const place = fmt::format("{}, row {}, column {}", path_, row, shown(field.name));
      if (cells.is_null(i) || length == 0) {
        fail(place, "the list is missing or empty. Fill it in, or remove the row.");
      }
      fail(place, "the list has {} values, and that of row 0 has {}. All must be of one length.",
           length, field.width);
    }
    return start + run.skipped;
  }

  void copy(Numbers const& columns, std::int64_t first, std::int64_t count, char* out,
            ElementType type) {
    auto const size = static_cast<std::int64_t>(size_of(type));
    std::int64_t const row_bytes = length_of(columns) * size;
    for_each_run(
        columns, first, count,
        [&](Run const& run, Cells const& cells, std::int64_t begin, std::int64_t end,
            std::int64_t row) {
          Field const& field = fields_[to_size(run.field)];
          // Converts values that follow each other in the file. `where` names one for a message.
          auto const convert_all = [&](std::int64_t start, std::int64_t length, void* to,
                                       auto const& where) {
            if (std::int64_t const present = cells.present(start, length); present < length) {
              fail(where(present), "the value is missing. Fill it in, or remove the row.");
            }
            if (std::int64_t const done =
                    convert(cells.numbers(start), *field.type, length, to, type);
                done < length) {
              fail_as_inexact(where(done), cells.numbers(start + done), *field.type);
            }
          };
          char* const origin = out + (row + begin - first) * row_bytes + run.to * size;
          if (field.list) {
            for (std::int64_t i = begin; i < end; ++i) {
              convert_all(start_of(run, cells, i, row + i), run.count,
                          origin + (i - begin) * row_bytes, [&](std::int64_t at) {
                            return place_of(row + i, field.first + run.skipped + at);
                          });
            }
            return;
          }
          visit(type, [&](auto zero) {
            std::vector<decltype(zero)> values(to_size(end - begin));
            convert_all(begin, end - begin, values.data(),
                        [&](std::int64_t at) { return place_of(row + begin + at, field.first); });
            for (std::int64_t i = 0; i < end - begin; ++i) {
              std::memcpy(origin + i * row_bytes, &values[to_size(i)], sizeof zero);
            }
          });
        });
  }

  std::vector<double> doubles(Numbers const& columns, std::int64_t first, std::int64_t count) {
    check_range(*this, first, count);
    std::vector<double> values(to_size(count) * columns.size());
    copy(columns, first, count, reinterpret_cast<char*>(values.data()), ElementType::float64);
    return values;
  }

  std::vector<std::string> texts(Numbers const& columns, std::int64_t first, std::int64_t count) {
    check_range(*this, first, count);
    std::vector<std::string> found(to_size(count) * columns.size());
    for_each_run(columns, first, count,
                 [&](Run const& run, Cells const& cells, std::int64_t begin, std::int64_t end,
                     std::int64_t row) {
                   for (std::int64_t i = begin; i < end; ++i) {
                     std::int64_t const start = start_of(run, cells, i, row + i);
                     for (std::int64_t at = 0; at < run.count; ++at) {
                       found[to_size((row + i - first) * length_of(columns) + run.to + at)] =
                           cells.text(start + at);
                     }
                   }
                 });
    return found;
  }

  std::string path_;
  std::unique_ptr<Blocks> blocks_;
  std::vector<Field> fields_;
  std::vector<int> owners_; ///< The field of each column.
  Columns columns_;
  std::vector<std::string> notes_;
  ElementType type_ = ElementType::float32;
  bool holds_float64_ = false;
  Cursor kept_; ///< Where the last read ended, if that was inside a block.
};

} // namespace

std::unique_ptr<Reader> open_arrow(Format format, InputFile& file, ReadOptions const& options) {
  if (ends_with(lower_case(file.path()), ".gz")) {
    fail(file.path(), "Parquet and Arrow cannot be read through gzip. Unpack the file.");
  }
  auto blocks = format == Format::parquet ? parquet_blocks(file) : arrow_blocks(file);
  return blocks->starts.back() == 0
             ? nullptr
             : std::make_unique<TableReader>(file, std::move(blocks), options);
}

} // namespace kith::io
