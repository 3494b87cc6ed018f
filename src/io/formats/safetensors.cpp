// safetensors: the length of a header as uint64, the header as JSON, then the tensors.

#include "io/basics.hpp"
#include "io/binary/records.hpp"
#include "io/failure.hpp"
#include "io/formats/formats.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

namespace kith::io {
namespace {

struct Tensor {
  std::string type;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> offsets; ///< Its start and end, from the end of the header.
};

[[noreturn]] void fail_as_damaged(std::string const& path) {
  fail(path, "the safetensors header is damaged, or the file is not what its name says.");
}

std::map<std::string, Tensor> tensors_in(std::string const& path, std::string const& text) {
  using Json = nlohmann::json;
  auto const sizes = [&](Json const& entry, char const* key) {
    if (!entry.contains(key) || !entry[key].is_array()) {
      fail_as_damaged(path);
    }
    std::vector<std::int64_t> values;
    for (Json const& value : entry[key]) {
      if (!value.is_number_unsigned() || value.get<std::uint64_t>() > INT64_MAX / 2) {
        fail_as_damaged(path);
      }
      values.push_back(value.get<std::int64_t>());
    }
    return values;
  };
  Json const header = Json::parse(text, nullptr, false);
  if (!header.is_object()) {
    fail_as_damaged(path);
  }
  std::map<std::string, Tensor> tensors;
  for (auto entry = header.begin(); entry != header.end(); ++entry) {
    if (entry.key() == "__metadata__") {
      continue;
    }
    Tensor tensor{"", sizes(*entry, "shape"), sizes(*entry, "data_offsets")};
    if (!entry->contains("dtype") || !entry->at("dtype").is_string() ||
        tensor.offsets.size() != 2) {
      fail_as_damaged(path);
    }
    tensor.type = entry->at("dtype").get<std::string>();
    tensors.emplace(entry.key(), std::move(tensor));
  }
  return tensors;
}

StoredType stored_type(std::string const& title, std::string const& name) {
  using T = StoredType;
  std::map<std::string, StoredType> const types{
      {"BF16", {T::bfloat, 2}}, {"F16", {T::real, 2}},    {"F32", {T::real, 4}},
      {"F64", {T::real, 8}},    {"I8", {T::integer, 1}},  {"I16", {T::integer, 2}},
      {"I32", {T::integer, 4}}, {"I64", {T::integer, 8}}, {"U8", {T::natural, 1}},
      {"U16", {T::natural, 2}}, {"U32", {T::natural, 4}}, {"U64", {T::natural, 8}},
      {"BOOL", {T::natural, 1}}};
  auto const found = types.find(name);
  if (found == types.end()) {
    fail(title,
         "the tensor's type is {}. Kith reads booleans, integers, and floats of 16 to 64 bits: "
         "convert it.",
         shown(name));
  }
  return found->second;
}

} // namespace

std::unique_ptr<Reader> open_safetensors(Input const& file, std::string const& dataset,
                                         ReadOptions const& options) {
  std::string const& path = file->path();
  auto const length = load<std::int64_t>(file->read(0, 8).data());
  if (length < 0 || file->read(8, 1) != "{") {
    fail_as_damaged(path);
  }
  if (length > limits::directory_bytes) {
    fail(path, "the header has {} bytes, and the limit is {}.", length, limits::directory_bytes);
  }
  auto const tensors = tensors_in(path, file->read(8, length));
  std::vector<std::string> candidates;
  for (auto const& [name, tensor] : tensors) {
    if (rank_suits(tensor.shape.size(), options)) {
      candidates.push_back(name);
    }
  }
  std::string const name =
      tensors.count(dataset) > 0 ? dataset : only_candidate(path, "tensor", dataset, candidates);
  std::string const title = path + ':' + name;
  Tensor tensor = tensors.at(name);
  if (!rank_suits(tensor.shape.size(), options)) {
    fail(title, "the tensor is {}-D, of shape ({}), and Kith needs a row for each point.",
         tensor.shape.size(), fmt::join(tensor.shape, ", "));
  }
  tensor.shape.resize(2, 1);
  Records records =
      array_records(title, tensor.shape[0], tensor.shape[1], stored_type(title, tensor.type));
  std::int64_t const bytes = tensor.offsets[1] - tensor.offsets[0];
  if (bytes != saturated_product(records.rows, records.row_bytes)) {
    fail(title, "the header is wrong: it gives {} bytes to {} rows of {} bytes.", bytes,
         records.rows, records.row_bytes);
  }
  store_in(records, file, std::min(8 + length + tensor.offsets[0], file->size()), options.rows,
           false);
  return read_records(std::move(records), options);
}

} // namespace kith::io
