// NumPy's .npy: a magic string, a version, a Python dictionary as text, then the array.

#include "io/formats/npy.hpp"
#include "io/basics.hpp"

#include "io/failure.hpp"
#include "io/formats/formats.hpp"

#include <fmt/format.h>

namespace kith::io {
namespace {

class Header {
public:
  explicit Header(InputFile& file) : path_(file.path()) {
    constexpr std::string_view magic = "\x93NUMPY";
    if (!starts_with(magic, file.read(0, std::min(file.size(), length_of(magic))))) {
      fail(path_, "this is not a .npy file. Write it with numpy.save.");
    }
    std::string const start = file.read(0, 12);
    if (start[6] < 1 || start[6] > 3) {
      fail(path_, "this is .npy version {}, and Kith reads 1 to 3.", load<std::uint8_t>(&start[6]));
    }
    bool const first_version = start[6] == 1;
    std::int64_t const offset = first_version ? 10 : 12;
    std::int64_t const length =
        first_version ? load<std::uint16_t>(&start[8]) : load<std::uint32_t>(&start[8]);
    if (length > limits::header_bytes) {
      fail(path_, "the header has {} bytes, and the limit is {}.", length, limits::header_bytes);
    }
    text_ = file.read(offset, length);
    end_ = offset + length;
  }

  std::int64_t end() const { return end_; }

  bool fortran_order() const {
    std::string_view const text = value("fortran_order");
    require(starts_with(text, "True") || starts_with(text, "False"));
    return text.front() == 'T';
  }

  StoredType type(bool allow_strings) const {
    std::string_view text = value("descr");
    if (text.front() == '[') {
      fail(path_, "this is a record array. Save its coordinates as a plain 2-D array, for example "
                  "with numpy.lib.recfunctions.structured_to_unstructured.");
    }
    text = text.substr(1, text.find(text.front(), 1) - 1);
    std::string_view const code =
        text.substr(std::min(text.find_first_not_of("<>|="), text.size()));
    if (code == "b1") {
      return {StoredType::natural, 1};
    }
    if (allow_strings && code.size() < 6 && code.find_first_of("SU") == 0) {
      if (auto const length = static_cast<int>(to_count(code.substr(1)).value_or(0)); length > 0) {
        return {static_cast<StoredType::Kind>(code[0]), code[0] == 'U' ? 4 * length : length,
                text[0] == '>'};
      }
    }
    if (code.size() == 2 && code.find_first_of("fiu") == 0) {
      StoredType const type{static_cast<StoredType::Kind>(code[0]), code[1] - '0', text[0] == '>'};
      if (type.supported()) {
        return type;
      }
    }
    fail(path_,
         "the array's type is {}. Kith reads booleans, integers and floats of up to 64 bits: "
         "convert it with astype.",
         shown(text));
  }

  std::vector<std::int64_t> shape() const {
    std::string_view text = value("shape");
    require(text.front() == '(' && text.find(')') != std::string_view::npos);
    text = trimmed(text.substr(1, text.find(')') - 1));
    std::vector<std::int64_t> extents;
    while (!text.empty()) {
      std::size_t const comma = std::min(text.find(','), text.size());
      std::string_view digits = trimmed(text.substr(0, comma));
      digits.remove_suffix(ends_with(digits, "L") ? 1 : 0); // Python 2's long integers.
      auto const extent = to_count(digits);
      require(extent.has_value());
      extents.push_back(extent.value_or(0));
      text.remove_prefix(std::min(comma + 1, text.size()));
    }
    return extents;
  }

private:
  void require(bool sound) const {
    if (!sound) {
      fail(path_, "the .npy header is damaged: {}.", shown(trimmed(text_)));
    }
  }

  /// The header from the value of `key` on. Never empty.
  std::string_view value(std::string_view key) const {
    std::size_t const at =
        std::min(text_.find(fmt::format("'{}'", key)), text_.find(fmt::format("\"{}\"", key)));
    require(at != std::string::npos);
    std::size_t const start = text_.find_first_not_of(": \t\n", at + key.size() + 2);
    require(start != std::string::npos);
    return std::string_view(text_).substr(start);
  }

  std::string path_;
  std::string text_;
  std::int64_t end_ = 0;
};

/// Gathers rows from an array that is stored column by column.
template <class Word>
Records::Fetch transposing(Input const& file, std::int64_t offset, Records const& records) {
  return [file, offset, rows = records.rows,
          columns = length_of(records.fields)](std::int64_t first, std::int64_t count, char* out) {
    constexpr std::int64_t size = sizeof(Word);
    // A strip of columns fills whole cache lines of the result.
    constexpr std::int64_t strip = 64 / size;
    std::vector<Word> words(to_size(std::min(strip, columns) * count));
    for (std::int64_t left = 0; left < columns; left += strip) {
      std::int64_t const width = std::min(strip, columns - left);
      for (std::int64_t j = 0; j < width; ++j) {
        file->read(offset + ((left + j) * rows + first) * size, count * size,
                   words.data() + j * count);
      }
      for (std::int64_t i = 0; i < count; ++i) {
        for (std::int64_t j = 0; j < width; ++j) {
          std::memcpy(out + (i * columns + left + j) * size, words.data() + j * count + i, size);
        }
      }
    }
  };
}

Records::Fetch transposing(Input const& file, std::int64_t offset, Records const& records) {
  switch (records.fields.front().type.size) {
  case 1:
    return transposing<std::uint8_t>(file, offset, records);
  case 2:
    return transposing<std::uint16_t>(file, offset, records);
  case 4:
    return transposing<std::uint32_t>(file, offset, records);
  default:
    return transposing<std::uint64_t>(file, offset, records);
  }
}

} // namespace

Records npy_records(Input const& file, ReadOptions const& options) {
  Header const header(*file);
  StoredType const type = header.type(options.labels_for.has_value());
  std::vector<std::int64_t> shape = header.shape();
  if (options.labels_for && shape.size() == 1) {
    shape.push_back(1);
  }
  if (shape.size() != 2) {
    fail(file->path(), "the array is {}-D, of shape ({}), and Kith needs a row for each point. {}",
         shape.size(), fmt::join(shape, ", "),
         shape.size() < 2
             ? "Save a.reshape(1, -1) for one point, or a.reshape(-1, 1) for one column."
             : "Save a.reshape(len(a), -1).");
  }
  Records records = array_records(file->path(), shape[0], shape[1], type);
  bool const by_columns = header.fortran_order() && shape[1] > 1;
  store_in(records, file, header.end(), by_columns ? std::nullopt : options.rows);
  if (by_columns) {
    if (type.is_string()) {
      fail(file->path(),
           "strings in Fortran order cannot be read. Save numpy.ascontiguousarray(a).");
    }
    if (!file->random_access()) {
      fail(file->path(), "a large array in Fortran order cannot be read compressed. Unpack it.");
    }
    records.fetch = transposing(file, header.end(), records);
    records.fetch_bytes = 8 * limits::mebibyte;
  }
  return records;
}

std::unique_ptr<Reader> open_npy(Input const& file, ReadOptions const& options) {
  return read_records(npy_records(file, options), options);
}

} // namespace kith::io
