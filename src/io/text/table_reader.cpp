#include "io/columns.hpp"
#include "io/failure.hpp"
#include "io/parallel.hpp"
#include "io/text/row_names.hpp"
#include "io/text/row_parser.hpp"

namespace kith::io {
namespace {

class TableReader final : public Reader {
public:
  TableReader(Table table, ReadOptions const& options) : table_(std::move(table)) {
    table_.columns =
        select_columns(table_.file->path(), std::move(table_.columns), options, table_.notes);
    blocks_ = index_rows(table_);
    refuse_unclear_row_names(table_, options);
  }

  std::int64_t rows() const override { return blocks_.back().row; }
  Columns const& selection() const override { return table_.columns; }
  ElementType type() const override { return ElementType::float64; }
  bool holds_float64() const override { return true; }
  std::vector<std::string> notes() const override { return table_.notes; }
  std::vector<Source> sources() const override {
    return {{table_.file->path(), table_.box, table_.has_frames, table_.columns.coordinates,
             table_.columns.new_rule, table_.frames}};
  }

  void read(std::int64_t first, std::int64_t count, void* out) override {
    numbers(first, count, table_.columns.coordinates, static_cast<double*>(out));
  }

  std::vector<std::string> ids(std::int64_t first, std::int64_t count) override {
    auto const& id = table_.columns.id;
    return id ? texts(first, count, {*id}, false) : std::vector<std::string>{};
  }

  std::vector<std::string> labels(std::int64_t first, std::int64_t count) override {
    return texts(first, count, table_.columns.labels, true);
  }

  std::vector<double> numbers_in(std::size_t width, std::int64_t first,
                                 std::int64_t count) override {
    check_range(*this, first, count);
    std::vector<double> values(to_size(count) * width);
    numbers(first, count, table_.columns.first_labels(width), values.data());
    return values;
  }

  std::string place(std::int64_t row, std::int64_t coordinate) override {
    std::string title;
    for_each_row(row, 1, [&](std::size_t /*index*/, Lines const& line) {
      title = cell_title(line, table_, table_.columns.coordinates.at(to_size(coordinate)));
    });
    return title;
  }

private:
  /// Calls `function` with each row and its distance from `first`; a block to each thread.
  template <class Function>
  void for_each_row(std::int64_t first, std::int64_t count, Function const& function) const {
    check_range(*this, first, count);
    auto const block_of = [&](std::int64_t row) {
      return std::partition_point(blocks_.begin(), blocks_.end(),
                                  [&](Block const& block) { return block.row <= row; }) -
             1;
    };
    auto const first_block = block_of(first);
    auto const blocks = count == 0 ? 0 : block_of(first + count - 1) - first_block + 1;
    run_tasks(blocks, table_.file->random_access(), [&](std::int64_t task) {
      Lines lines(*table_.file, first_block[task].start, table_.dialect);
      std::int64_t const end = std::min(first + count, first_block[task + 1].row);
      for (std::int64_t row = first_block[task].row; row < end;) {
        if (!lines.next()) {
          fail(table_.file->path(), "the file changed while it was read.");
        }
        if (kind_of(lines, table_) == LineKind::row && ++row > first) {
          function(to_size(row - 1 - first), lines);
        }
      }
    });
  }

  void numbers(std::int64_t first, std::int64_t count, std::vector<std::int64_t> const& columns,
               double* out) const {
    RowParser const parser(table_, columns);
    for_each_row(first, count, [&](std::size_t index, Lines const& row) {
      parser.parse(row, out + index * columns.size());
    });
  }

  std::vector<std::string> texts(std::int64_t first, std::int64_t count,
                                 std::vector<std::int64_t> const& columns, bool are_labels) const {
    check_range(*this, first, count);
    std::vector<std::string> values(to_size(count) * columns.size());
    for_each_row(first, columns.empty() ? 0 : count, [&](std::size_t index, Lines const& row) {
      Fields const fields = fields_of(row, table_);
      std::size_t next = index * columns.size();
      for (std::int64_t const column : columns) {
        std::string_view const field = fields[to_size(column)];
        if (are_labels && is_empty(field)) {
          fail(cell_title(row, table_, column),
               "the label is missing. Fill it in, or remove the row.");
        }
        values[next++] = table_.dialect.quotes ? unquoted(field) : std::string(field);
        if (are_labels && table_.dialect.decimal_mark == ',' && to_number(field, ',')) {
          std::replace(values[next - 1].begin(), values[next - 1].end(), ',', '.');
        }
      }
    });
    return values;
  }

  Table table_;
  std::vector<Block> blocks_;
};

} // namespace

std::unique_ptr<Reader> read_table(Table table, ReadOptions const& options) {
  return std::make_unique<TableReader>(std::move(table), options);
}

} // namespace kith::io
