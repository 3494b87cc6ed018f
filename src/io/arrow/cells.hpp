#pragma once

// The values in one of Arrow's arrays.

#include "io/arrow/utf8.hpp"
#include "io/basics.hpp"
#include "io/binary/stored_type.hpp"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <fmt/core.h>

#include <optional>

namespace kith::io {

/// A tensor column, for one, is a list under another name.
inline arrow::DataType const& storage_of(arrow::DataType const& type) {
  return type.id() == arrow::Type::EXTENSION
             ? *static_cast<arrow::ExtensionType const&>(type).storage_type()
             : type;
}

inline bool is_list(arrow::DataType const& type) {
  return type.id() == arrow::Type::LIST || type.id() == arrow::Type::LARGE_LIST ||
         type.id() == arrow::Type::FIXED_SIZE_LIST;
}

/// The type of a column's numbers, or of those in its lists. Booleans count as bytes.
inline std::optional<StoredType> number_type(arrow::DataType const& column) {
  arrow::DataType const& outer = storage_of(column);
  arrow::DataType const& type = is_list(outer) ? *outer.field(0)->type() : outer;
  if (type.id() == arrow::Type::BOOL) {
    return StoredType{StoredType::natural, 1};
  }
  if (!arrow::is_floating(type.id()) && !arrow::is_integer(type.id())) {
    return std::nullopt;
  }
  return StoredType{arrow::is_floating(type.id())         ? StoredType::real
                    : arrow::is_signed_integer(type.id()) ? StoredType::integer
                                                          : StoredType::natural,
                    type.byte_width()};
}

/// A value of one of the binary types.
inline std::optional<std::string_view> bytes_in(arrow::Array const& array, std::int64_t place) {
  switch (array.IsNull(place) ? arrow::Type::NA : array.type_id()) {
  case arrow::Type::BINARY:
    return static_cast<arrow::BinaryArray const&>(array).GetView(place);
  case arrow::Type::LARGE_BINARY:
    return static_cast<arrow::LargeBinaryArray const&>(array).GetView(place);
  case arrow::Type::BINARY_VIEW:
    return static_cast<arrow::BinaryViewArray const&>(array).GetView(place);
  case arrow::Type::FIXED_SIZE_BINARY:
    return static_cast<arrow::FixedSizeBinaryArray const&>(array).GetView(place);
  default:
    return std::nullopt;
  }
}

/// A column of a batch, in which each row has a run of values: one, unless it is a list of numbers.
class Cells {
public:
  explicit Cells(std::shared_ptr<arrow::Array> column) : column_(std::move(column)) {
    if (column_->type_id() == arrow::Type::EXTENSION) {
      column_ = static_cast<arrow::ExtensionArray const&>(*column_).storage();
    }
    type_ = number_type(*column_->type());
    list_ = type_ && is_list(*column_->type());
    values_ = list_ ? arrow::MakeArray(column_->data()->child_data.front()) : column_;
    if (values_->type_id() == arrow::Type::BOOL) {
      for (std::int64_t at = 0; at < values_->length(); ++at) {
        bytes_.push_back(as<arrow::BooleanArray>(values_).Value(at) ? 1 : 0);
      }
      numbers_ = bytes_.data();
    } else if (type_) {
      numbers_ = values_->data()->GetValues<char>(1, values_->offset() * type_->size);
    }
    has_gaps_ = values_->null_count() > 0;
  }

  bool is_null(std::int64_t row) const { return column_->IsNull(row); }

  /// The place of a row's first value, which for the row after the last is their end.
  std::int64_t start(std::int64_t row) const {
    switch (list_ ? column_->type_id() : arrow::Type::NA) {
    case arrow::Type::LIST:
      return as<arrow::ListArray>(column_).value_offset(row);
    case arrow::Type::LARGE_LIST:
      return as<arrow::LargeListArray>(column_).value_offset(row);
    case arrow::Type::FIXED_SIZE_LIST:
      return as<arrow::FixedSizeListArray>(column_).value_offset(row);
    default:
      return row;
    }
  }

  /// How many of `count` values come before a missing one.
  std::int64_t present(std::int64_t place, std::int64_t count) const {
    std::int64_t found = has_gaps_ ? 0 : count;
    while (found < count && !values_->IsNull(place + found)) {
      ++found;
    }
    return found;
  }

  /// Only for a column with a number_type().
  char const* numbers(std::int64_t place) const { return numbers_ + place * type_->size; }

  /// Empty if the value is missing.
  std::string text(std::int64_t place) const {
    return type_ && !values_->IsNull(place) ? to_text(numbers(place), *type_)
                                            : text_in(values_, place);
  }

private:
  template <class Array>
  static Array const& as(std::shared_ptr<arrow::Array> const& array) {
    return static_cast<Array const&>(*array);
  }

  static std::string text_in(std::shared_ptr<arrow::Array> const& array, std::int64_t place) {
    if (array->IsNull(place)) {
      return {};
    }
    if (auto const bytes = bytes_in(*array, place)) {
      // Some writers store strings as bytes. Those of one size are such as UUIDs.
      if (array->type_id() != arrow::Type::FIXED_SIZE_BINARY && is_text(*bytes)) {
        return std::string(*bytes);
      }
      std::string digits;
      for (char const byte : *bytes) {
        digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
      }
      return digits;
    }
    switch (array->type_id()) {
    case arrow::Type::STRING:
      return as<arrow::StringArray>(array).GetString(place);
    case arrow::Type::LARGE_STRING:
      return as<arrow::LargeStringArray>(array).GetString(place);
    case arrow::Type::DICTIONARY: {
      auto const& coded = as<arrow::DictionaryArray>(array);
      return text_in(coded.dictionary(), coded.GetValueIndex(place));
    }
    default:
      auto const scalar = array->GetScalar(place);
      return scalar.ok() ? (*scalar)->ToString() : "";
    }
  }

  std::shared_ptr<arrow::Array> column_;
  std::shared_ptr<arrow::Array> values_;
  std::optional<StoredType> type_;
  std::vector<char> bytes_; ///< Booleans, which Arrow packs.
  char const* numbers_ = nullptr;
  bool list_ = false;
  bool has_gaps_ = false;
};

} // namespace kith::io
