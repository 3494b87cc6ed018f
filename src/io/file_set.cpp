// Several files as one set of rows.

#include "io/basics.hpp"
#include "io/columns.hpp"
#include "io/failure.hpp"
#include "io/formats/formats.hpp"

#include <functional>
#include <iterator>
#include <set>

namespace kith::io {
namespace {

/// Files after these are opened again when they are read, to stay below the limit on open files.
constexpr std::size_t kept_open = 64;

class FileSet final : public Reader {
public:
  FileSet(std::vector<std::string> paths, ReadOptions options)
      : paths_(std::move(paths)), options_(std::move(options)), readers_(paths_.size()) {
    bool starts_unnamed = false;
    std::set<std::string> said;
    for (std::size_t i = 0; i < paths_.size(); ++i) {
      while (i < paths_.size() && open(i) == nullptr) {
        paths_.erase(paths_.begin() + static_cast<std::ptrdiff_t>(i));
      }
      if (i == paths_.size()) {
        break;
      }
      Reader const& part = *readers_[i];
      sources_.push_back(part.sources().front());
      std::vector<std::string> const& names = part.selection().names;
      if (starts_unnamed && !names.empty() && !options_.like->names.empty() &&
          names != options_.like->names) {
        sources_.back().new_rule = "its columns are matched by name";
      }
      starts_unnamed =
          i == 0 ? options_.like.value_or(part.selection()).names.empty() : starts_unnamed;
      // Files with headers must be matched to each other even after one that has none.
      if (!options_.like || (options_.like->names.empty() && !names.empty())) {
        options_.like = part.selection();
      }
      holds_float64_ |= part.holds_float64();
      for (std::string& note : part.notes()) {
        // A thousand shards have the same to say.
        if (said.insert(note.substr(std::min(sources_.back().path.size(), note.size()))).second) {
          notes_.push_back(std::move(note));
        }
      }
      starts_.push_back(starts_.back() + part.rows());
    }
  }

  std::int64_t rows() const override { return starts_.back(); }
  Columns const& selection() const override { return readers_.front()->selection(); }
  ElementType type() const override { return readers_.front()->type(); }
  bool holds_float64() const override { return holds_float64_; }
  std::vector<std::string> notes() const override { return notes_; }
  std::vector<Source> sources() const override { return sources_; }

  void read(std::int64_t first, std::int64_t count, void* out) override {
    auto* next = static_cast<char*>(out);
    for_each_part(first, count, [&](Reader& part, std::int64_t row, std::int64_t rows) {
      part.read(row, rows, next);
      next += to_size(rows * columns()) * size_of(type());
    });
  }

  std::vector<std::string> ids(std::int64_t first, std::int64_t count) override {
    return join<std::string>(first, count, &Reader::ids);
  }
  std::vector<std::string> labels(std::int64_t first, std::int64_t count) override {
    return join<std::string>(first, count, &Reader::labels);
  }
  std::vector<double> numbers_in(std::size_t width, std::int64_t first,
                                 std::int64_t count) override {
    return join<double>(first, count, [width](Reader& part, std::int64_t row, std::int64_t rows) {
      return part.numbers_in(width, row, rows);
    });
  }

  std::string place(std::int64_t row, std::int64_t coordinate) override {
    std::string result;
    for_each_part(row, 1, [&](Reader& part, std::int64_t own_row, std::int64_t /*rows*/) {
      result = part.place(own_row, coordinate);
    });
    return result;
  }

private:
  static std::string contents(Reader const& part) {
    Columns const& columns = part.selection();
    return fmt::format("{} {} coordinates{}{}", part.columns(), name_of(part.type()),
                       columns.id ? " and an id" : "", columns.labels.empty() ? "" : " and labels");
  }

  /// Null for a file with no rows and no shape.
  Reader* open(std::size_t number) {
    if (!readers_[number]) {
      if (last_opened_ >= kept_open) {
        readers_[last_opened_].reset();
      }
      ReadOptions own = options_;
      if (own.rows) {
        own.rows = std::max<std::int64_t>(*own.rows - starts_[number], 0);
      }
      auto part = open_format(paths_[number], own);
      if (part && number > 0 && contents(*part) != contents(*readers_.front())) {
        fail(paths_[number],
             "the rows have {}, but those of {} have {}. The files of a set must agree.",
             contents(*part), paths_.front(), contents(*readers_.front()));
      }
      readers_[number] = std::move(part);
      last_opened_ = number;
    }
    return readers_[number].get();
  }

  template <class Function>
  void for_each_part(std::int64_t first, std::int64_t count, Function const& function) {
    check_range(*this, first, count);
    for (std::int64_t const end = first + count; first < end;) {
      auto const after = std::upper_bound(starts_.begin(), starts_.end(), first);
      std::int64_t const rows = std::min(end, *after) - first;
      function(*open(to_size(after - starts_.begin() - 1)), first - after[-1], rows);
      first += rows;
    }
  }

  template <class Value>
  std::vector<Value>
  join(std::int64_t first, std::int64_t count,
       std::function<std::vector<Value>(Reader&, std::int64_t, std::int64_t)> const& get) {
    std::vector<Value> all;
    for_each_part(first, count, [&](Reader& part, std::int64_t row, std::int64_t rows) {
      std::vector<Value> values = get(part, row, rows);
      std::move(values.begin(), values.end(), std::back_inserter(all));
    });
    return all;
  }

  std::vector<std::string> paths_;
  ReadOptions options_;
  std::vector<std::unique_ptr<Reader>> readers_;
  std::size_t last_opened_ = 0;
  std::vector<std::int64_t> starts_{0};
  std::vector<std::string> notes_;
  std::vector<Source> sources_;
  bool holds_float64_ = false;
};

} // namespace

std::unique_ptr<Reader> open_set(std::vector<std::string> const& paths,
                                 ReadOptions const& options) {
  if (paths.empty()) {
    throw Error("a set of points needs at least one file");
  }
  auto set = paths.size() == 1 ? open_reader(paths.front(), options)
                               : std::make_unique<FileSet>(paths, options);
  if (set->rows() == 0) {
    fail(paths.front(), "neither this file nor the others of its set have any rows.");
  }
  if (options.rows > set->rows()) {
    fail(paths.front(), "{} {} rows, and --rows asks for {}.",
         paths.size() == 1 ? "the file has" : "the files of this set have", set->rows(),
         *options.rows);
  }
  return options.rows ? first_rows(std::move(set), *options.rows) : std::move(set);
}

} // namespace kith::io
