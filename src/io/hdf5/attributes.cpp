#include "io/hdf5/attributes.hpp"

#include "io/column_names.hpp"
#include "io/text/fields.hpp"

#include <cmath>
#include <numeric>

namespace kith::io::hdf5 {
namespace {

std::string text_of(Session const& session, hid_t attribute, hid_t type) {
  if (session.check(H5Tis_variable_str(type)) == 0) {
    std::string text(H5Tget_size(type), '\0');
    session.check(H5Aread(attribute, type, text.data()));
    return text.substr(0, text.find('\0'));
  }
  char* held = nullptr;
  session.check(H5Aread(attribute, type, static_cast<void*>(&held)));
  std::string text = held == nullptr ? "" : held;
  H5free_memory(held);
  return text;
}

/// Whether the run was periodic, if its parameters say.
std::optional<bool> says_periodic(Session const& session, hid_t file) {
  for (auto const& [group, name] : {std::pair{"Parameters", "InitialConditions:periodic"},
                                    {"Parameters", "PeriodicBoundariesOn"},
                                    {"RuntimePars", "PeriodicBoundariesOn"}}) {
    if (auto const flag = attribute_numbers(session, file, group, name); flag.size() == 1) {
      return flag.front() != 0;
    }
  }
  return has_attribute(file, "Config", "PERIODIC") ? std::optional(true) : std::nullopt;
}

/// GADGET and AREPO can be compiled to stretch or wall an axis, which BoxSize does not show.
bool alters_an_axis(hid_t file) {
  for (char const axis : {'X', 'Y', 'Z'}) {
    std::string const stretch = std::string("LONG_") + axis;
    for (std::string const& name :
         {stretch, stretch + "_BITS", std::string("REFLECTIVE_") + axis}) {
      if (has_attribute(file, "Config", name.c_str())) {
        return true;
      }
    }
  }
  return has_attribute(file, "Config", "GRAVITY_TALLBOX");
}

} // namespace

bool has_attribute(hid_t base, char const* object, char const* name) {
  return H5Aexists_by_name(base, object, name, H5P_DEFAULT) > 0;
}

std::vector<double> attribute_numbers(Session const& session, hid_t base, char const* object,
                                      char const* name) {
  if (!has_attribute(base, object, name)) {
    return {};
  }
  Handle const attribute =
      session.own(H5Aopen_by_name(base, object, name, H5P_DEFAULT, H5P_DEFAULT));
  Handle const type = session.own(H5Aget_type(attribute));
  auto const count =
      session.check(H5Sget_simple_extent_npoints(session.own(H5Aget_space(attribute))));
  H5T_class_t const kind = H5Tget_class(type);
  if (kind == H5T_STRING && count == 1) {
    auto const number = to_number(trimmed(text_of(session, attribute, type)));
    return number ? std::vector{*number} : std::vector<double>();
  }
  std::vector<double> values;
  if ((kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM) && count > 0) {
    values.resize(to_size(count));
    session.check(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()));
  }
  return values;
}

std::int64_t snapshot_files(Session const& session, hid_t file, std::string const& dataset) {
  auto const count = attribute_numbers(session, file, "Header", "NumFilesPerSnapshot");
  bool const is_part = dataset.find("PartType") != std::string::npos && count.size() == 1 &&
                       count.front() > 1 && count.front() < 1e9 &&
                       // SWIFT's virtual file stands for all of them.
                       attribute_numbers(session, file, "Header", "Virtual") != std::vector{1.0};
  return is_part ? static_cast<std::int64_t>(count.front()) : 1;
}

bool has_no_particles(Session const& session, hid_t file, std::string const& dataset) {
  std::size_t const word = dataset.find("PartType");
  if (word == std::string::npos || !is_digit(dataset[word + 8])) {
    return false;
  }
  auto const counts = attribute_numbers(session, file, "Header", "NumPart_ThisFile");
  auto const type = to_size(dataset[word + 8] - '0');
  return type < counts.size() && counts[type] == 0;
}

Box snapshot_box(Session const& session, hid_t file, std::string const& dataset,
                 std::int64_t columns) {
  char const* const header = has_attribute(file, "Header", "BoxSize") ? "Header" : ".";
  if (!has_attribute(file, header, "BoxSize") || columns > 3 ||
      !names_positions(dataset.substr(dataset.rfind('/') + 1))) {
    return {};
  }
  Box box{Box::undecided, std::vector<std::int64_t>(to_size(columns)),
          attribute_numbers(session, file, header, "BoxSize")};
  std::iota(box.columns.begin(), box.columns.end(), 0);
  if (box.sides.size() == 1) {
    box.sides = std::vector(3, box.sides.front());
  }
  auto const periodic = says_periodic(session, file);
  auto const is_length = [](double side) { return side > 0 && std::isfinite(side); };
  if (periodic == false || (!periodic && box.sides == std::vector<double>(3))) {
    box.kind = Box::open;
  } else if (box.sides.size() < box.columns.size() || box.sides.size() > 3 ||
             !std::all_of(box.sides.begin(), box.sides.begin() + columns, is_length) ||
             alters_an_axis(file)) {
    box.kind = Box::unknown;
  } else if (periodic) {
    box.kind = Box::periodic;
  }
  return box;
}

} // namespace kith::io::hdf5
