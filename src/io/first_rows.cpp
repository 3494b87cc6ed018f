#include "io/columns.hpp"
#include "io/formats/formats.hpp"

namespace kith::io {
namespace {

class FirstRows final : public Reader {
public:
  FirstRows(std::unique_ptr<Reader> all, std::int64_t rows) : all_(std::move(all)), rows_(rows) {}

  std::int64_t rows() const override { return rows_; }
  std::int64_t all_rows() const override { return all_->rows(); }
  Columns const& selection() const override { return all_->selection(); }
  ElementType type() const override { return all_->type(); }
  bool holds_float64() const override { return all_->holds_float64(); }
  std::vector<std::string> notes() const override { return all_->notes(); }
  std::vector<Source> sources() const override { return all_->sources(); }
  bool labels_are_float32() const override { return all_->labels_are_float32(); }

  void read(std::int64_t first, std::int64_t count, void* out) override {
    checked(first, count).read(first, count, out);
  }
  std::vector<std::string> ids(std::int64_t first, std::int64_t count) override {
    return checked(first, count).ids(first, count);
  }
  std::vector<std::string> labels(std::int64_t first, std::int64_t count) override {
    return checked(first, count).labels(first, count);
  }
  std::vector<double> numbers_in(std::size_t width, std::int64_t first,
                                 std::int64_t count) override {
    return checked(first, count).numbers_in(width, first, count);
  }
  std::string place(std::int64_t row, std::int64_t coordinate) override {
    return all_->place(row, coordinate);
  }

private:
  Reader& checked(std::int64_t first, std::int64_t count) {
    check_range(*this, first, count);
    return *all_;
  }

  std::unique_ptr<Reader> all_;
  std::int64_t rows_;
};

} // namespace

std::unique_ptr<Reader> first_rows(std::unique_ptr<Reader> reader, std::int64_t rows) {
  return std::make_unique<FirstRows>(std::move(reader), rows);
}

} // namespace kith::io
