#include "files.hpp"

#include "io/writer.hpp"

#include <hdf5.h>

#include <numeric>

namespace kith::io::test {
namespace {

class Hdf5 : public Files {
protected:
  /// Adds a dataset to a.h5, deflated in chunks if `chunked`. With no values it stays unwritten.
  std::string add(std::string const& name, hid_t type, std::vector<hsize_t> const& shape,
                  Values const& values, bool chunked = false) const {
    std::string const file_name = path("a.h5");
    hid_t const file = listing().empty()
                           ? H5Fcreate(file_name.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT)
                           : H5Fopen(file_name.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    hid_t const space = H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr);
    hid_t const creation = H5Pcreate(H5P_DATASET_CREATE);
    if (chunked) {
      hsize_t const chunk[] = {7, 2};
      H5Pset_chunk(creation, 2, chunk);
      H5Pset_deflate(creation, 1);
    }
    hid_t const set =
        H5Dcreate2(file, name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (!values.empty()) {
      EXPECT_GE(H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), 0);
    }
    for (hid_t const id : {set, creation, space, file}) {
      H5Idec_ref(id);
    }
    return file_name + ':' + name;
  }

  /// Gives an attribute to a dataset of a.h5, or to a group that is made if need be.
  void mark(char const* object, char const* name, Values const& values) const {
    hid_t const file = H5Fopen(path("a.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    if (H5Lexists(file, object, H5P_DEFAULT) == 0) {
      H5Gclose(H5Gcreate2(file, object, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    }
    hsize_t const count = values.size();
    hid_t const space = H5Screate_simple(1, &count, nullptr);
    hid_t const attribute = H5Acreate_by_name(file, object, name, H5T_IEEE_F64LE, space,
                                              H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    EXPECT_GE(H5Awrite(attribute, H5T_NATIVE_DOUBLE, values.data()), 0);
    for (hid_t const id : {attribute, space, file}) {
      H5Idec_ref(id);
    }
  }
};

TEST_F(Hdf5, ReadsSlicesOfAnyNumericDataset) {
  Values values(120);
  std::iota(values.begin(), values.end(), 0);
  int count = 0;
  for (auto const& [type, delivered] : {std::pair{H5T_IEEE_F32LE, ElementType::float32},
                                        {H5T_IEEE_F64BE, ElementType::float64},
                                        {H5T_STD_U8LE, ElementType::uint8},
                                        {H5T_STD_I8BE, ElementType::int8},
                                        {H5T_STD_I16BE, ElementType::float32},
                                        {H5T_STD_I64LE, ElementType::float64}}) {
    for (bool const chunked : {false, true}) {
      auto const reader = open_reader(add(std::to_string(++count), type, {40, 3}, values, chunked));
      EXPECT_EQ(reader->type(), delivered);
      EXPECT_EQ(values_of(*reader, 5, 30), Values(values.begin() + 15, values.begin() + 105));
    }
  }
}

TEST_F(Hdf5, PicksTheOnlyDatasetOrListsThem) {
  add("/train", H5T_IEEE_F32LE, {1, 2}, {1, 2});
  std::string const labels = add("/y", H5T_STD_I32LE, {2}, {7, 8});
  EXPECT_EQ(values_of(path("a.h5")), (Values{1, 2}));
  EXPECT_EQ(open_labels(labels, 2)->labels(0, 2), (Texts{"7", "8"}));
  EXPECT_TRUE(refused(labels, {"1-D"}));
  add("/test", H5T_IEEE_F32LE, {1, 2}, {3, 4});
  EXPECT_TRUE(refused(path("a.h5"), {"several", "\"/test\", \"/train\""}));
  EXPECT_TRUE(refused(path("a.h5:/nothing"), {"no dataset \"/nothing\"", "/train"}));
}

TEST_F(Hdf5, IsKnownUnderAnyName) {
  add("/x", H5T_IEEE_F32LE, {1, 2}, {1, 2});
  EXPECT_EQ(values_of(save("b.h5ad", contents("a.h5")) + ":/x"), (Values{1, 2}));
  EXPECT_EQ(values_of(save("b", std::string(1024, ' ') + contents("a.h5"))), (Values{1, 2}));
}

TEST_F(Hdf5, TransposesMatlabsArrays) {
  std::string const points = add("/x", H5T_IEEE_F64LE, {2, 3}, {1, 2, 3, 4, 5, 6});
  mark("x", "MATLAB_class", {0});
  EXPECT_EQ(values_of(*open_reader(points), 1, 2), (Values{2, 5, 3, 6}));
  for (auto const& [name, shape] :
       {std::pair{"row", std::vector<hsize_t>{3, 1}}, {"column", {1, 3}}}) {
    std::string const labels = add(name, H5T_IEEE_F64LE, shape, {7, 8, 9});
    mark(name, "MATLAB_class", {0});
    EXPECT_EQ(open_labels(labels, 3)->labels(0, 3), (Texts{"7", "8", "9"}));
  }
}

TEST_F(Hdf5, RefusesNetCdfsStandInValues) {
  std::string const points = add("/x", H5T_STD_I16LE, {2, 2}, {1, 2, -999, 4});
  mark("x", "_FillValue", {-999});
  EXPECT_TRUE(refused(points, {"row 1, column 0", "missing"}));
  mark("x", "scale_factor", {0.5});
  EXPECT_TRUE(refused(points, {"packed"}));
}

TEST_F(Hdf5, NamesRowsByAnotherDataset) {
  std::string const positions = add("Coordinates", H5T_IEEE_F32LE, {2, 3}, {1, 2, 3, 4, 5, 6});
  add("ParticleIDs", H5T_STD_U64LE, {2}, {0x1p63, 7});
  add("Few", H5T_STD_U64LE, {1}, {7});
  for (char const* const name : {"ParticleIDs", "/ParticleIDs"}) {
    EXPECT_EQ(open_reader(positions, {"", name})->ids(0, 2), (Texts{"9223372036854775808", "7"}));
    EXPECT_EQ(values_of(positions, {"", name}), (Values{1, 2, 3, 4, 5, 6}));
  }
  EXPECT_TRUE(refused(positions, {"each of the 2 rows"}, {"", "Few"}));
  EXPECT_TRUE(refused(positions, {"Absent"}, {"", "Absent"}));
}

TEST_F(Hdf5, APartOfASnapshotMayLackAType) {
  std::string const stars = add("PartType4", H5T_IEEE_F32LE, {1, 3}, {1, 2, 3});
  mark("Header", "NumPart_ThisFile", {0, 7, 0, 0, 1});
  mark("Header", "NumFilesPerSnapshot", {8});
  auto const set = open_set({path("a.h5:/PartType0/Coordinates"), stars});
  EXPECT_EQ(set->rows(), 1);
  EXPECT_EQ(set->sources().front().snapshot_files, 8);
  EXPECT_TRUE(refused(path("a.h5:/PartType1/Coordinates"), {"no dataset"}));
}

TEST_F(Hdf5, ReadsASnapshotsBox) {
  std::string const positions = add("/Coordinates", H5T_IEEE_F32LE, {1, 3}, {1, 2, 3});
  std::string const velocities = add("/Velocities", H5T_IEEE_F32LE, {1, 3}, {1, 2, 3});
  auto const box = [](std::string const& name) { return open_reader(name)->sources()[0].box; };
  EXPECT_EQ(box(positions).kind, Box::absent);
  mark("Header", "BoxSize", {25});
  EXPECT_EQ(box(positions).kind, Box::undecided);
  mark("Config", "PERIODIC", {1});
  EXPECT_EQ(box(positions).kind, Box::periodic);
  EXPECT_EQ(box(positions).sides, (Values{25, 25, 25}));
  EXPECT_EQ(box(velocities).kind, Box::absent);
  mark("Config", "LONG_X", {2});
  EXPECT_EQ(box(positions).kind, Box::unknown);
  mark("Parameters", "InitialConditions:periodic", {0});
  EXPECT_EQ(box(positions).kind, Box::open);
}

TEST_F(Hdf5, RefusesWhatHoldsNoData) {
  EXPECT_TRUE(refused(add("/huge", H5T_IEEE_F32LE, {1ULL << 40, 4}, {}, true), {"not written"}));
  EXPECT_TRUE(refused(add("/text", H5T_C_S1, {2, 2}, {}), {"integers or floats"}));
  EXPECT_TRUE(refused(save("cut.h5", contents("a.h5").substr(0, 900)), {"truncated"}));
  EXPECT_TRUE(refused(save("text.h5", "1,2\n"), {"signature"}));
}

TEST_F(Hdf5, IsWrittenBySeveralWritersAndResumed) {
  ResultShape shape{2, 2, 9, ElementType::float64, {{"distance", "euclidean"}}};
  std::int64_t const indices[] = {4, 0, 2, 9};
  Values const distances{0, 0.1, 5, 1e300};
  auto const open = [&](char const* name, Opening opening) {
    return open_writer(path(name), Content::indices, shape, opening);
  };
  auto owner = open("a.h5", Opening::create);
  open("a.h5", Opening::join)->write({1, 1, indices + 2, &distances[2]});
  owner->keep();
  owner.reset();
  shape.k = 3;
  EXPECT_TRUE(fails([&] { open("a.h5", Opening::lock); }, {"another search"}));
  shape.k = 2;
  owner = open("a.h5", Opening::lock);
  owner->write({0, 1, indices, distances.data()});
  owner->commit();
  EXPECT_EQ(values_of(path("a.h5:/neighbors")), (Values{4, 0, 2, 9}));
  EXPECT_EQ(values_of(path("a.h5:/distances")), distances);
  EXPECT_NE(contents("a.h5").find("euclidean"), std::string::npos);

  owner = open("b.h5", Opening::create);
  owner->write({0, 2, indices, distances.data()});
  owner->commit();
  EXPECT_TRUE(contents("a.h5") == contents("b.h5"));
}

} // namespace
} // namespace kith::io::test
