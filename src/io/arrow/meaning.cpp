#include "io/arrow/meaning.hpp"

#include "io/arrow/cells.hpp"

#include <arrow/util/key_value_metadata.h>
#include <nlohmann/json.hpp>

#include <cstdlib>

namespace kith::io {
namespace {

constexpr std::size_t longest_hash = 32;

/// As JSON, NumPy, Spark and PostgreSQL print one, or as bare fractions.
bool is_printed_vector(std::string const& text) {
  constexpr char const* separators = " \t\r\n,;[](){}\"'";
  int numbers = 0;
  int words = 0;
  for (auto at = text.find_first_not_of(separators); at != std::string::npos;) {
    std::size_t const end = std::min(text.find_first_of(separators, at), text.size());
    std::string const word = text.substr(at, end - at);
    char* parsed = nullptr;
    std::strtod(word.c_str(), &parsed);
    ++(*parsed == '\0' ? numbers : words);
    at = text.find_first_not_of(separators, end);
  }
  bool const bracketed = text.find_first_of("[{") != std::string::npos;
  return numbers >= 2 &&
         (bracketed ? numbers > words : words == 0 && text.find('.') != std::string::npos);
}

} // namespace

std::vector<std::string> pandas_index(arrow::Schema const& schema) {
  std::vector<std::string> names;
  if (schema.metadata()) {
    auto const pandas =
        nlohmann::json::parse(schema.metadata()->Get("pandas").ValueOr(""), nullptr, false);
    if (auto const levels = pandas.find("index_columns"); levels != pandas.end()) {
      for (auto const& level : *levels) {
        if (level.is_string()) { // A range is described instead of stored.
          names.push_back(level.get<std::string>());
        }
      }
    }
  }
  return names;
}

bool nests_vectors(arrow::DataType const& type) {
  arrow::DataType const& outer = storage_of(type);
  return std::any_of(outer.fields().begin(), outer.fields().end(), [&](auto const& field) {
    arrow::Type::type const id = field->type()->id();
    return arrow::is_floating(id) || arrow::is_decimal(id) ||
           (arrow::is_integer(id) && outer.id() != arrow::Type::STRUCT) ||
           nests_vectors(*field->type());
  });
}

bool encodes_vectors(std::shared_ptr<arrow::Array> const& column) {
  Cells const cells(column);
  for (std::int64_t row = 0; row < column->length(); ++row) {
    if (auto const bytes = bytes_in(*column, row);
        (bytes && bytes->size() > longest_hash && !is_text(*bytes)) ||
        is_printed_vector(cells.text(row))) {
      return true;
    }
  }
  return false;
}

} // namespace kith::io
