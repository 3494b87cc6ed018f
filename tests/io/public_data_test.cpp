// Files that other programs wrote, from the folder that KITH_TEST_DATA names.

#include "files.hpp"

#include <zlib.h>

#include <cstdlib>

namespace kith::io::test {
namespace {

class PublicData : public testing::Test {
protected:
  void SetUp() override {
    char const* const folder = std::getenv("KITH_TEST_DATA");
    if (folder == nullptr || *folder == '\0') {
      GTEST_SKIP() << "KITH_TEST_DATA does not name the folder of public files";
    }
    folder_ = folder;
  }

  std::string path(std::string const& name) const { return folder_ + '/' + name; }

  /// `checksum` is the CRC-32 of the values in float64, as NumPy or h5py reads them.
  void check(std::string const& name, std::int64_t rows, std::int64_t columns, uLong checksum,
             ReadOptions const& options = {}) const {
    SCOPED_TRACE(name);
    auto const reader = open_reader(path(name), options);
    ASSERT_EQ(reader->rows(), rows);
    ASSERT_EQ(reader->columns(), columns);
    std::string const bytes = bytes_of(values_of(*reader, 0, rows));
    EXPECT_EQ(crc32_z(0, reinterpret_cast<Bytef const*>(bytes.data()), bytes.size()), checksum);
  }

private:
  std::string folder_;
};

TEST_F(PublicData, GivesWhatNumPyReads) {
  check("optdigits.tra", 3823, 64, 0xc120f6d2, {"", "", "last"});
  check("optdigits.tes", 1797, 64, 0x1be630d7, {"0-63"});
  check("winequality-red.csv", 1599, 11, 0x702ad50e, {"", "", "quality"});
  check("iris.csv", 150, 4, 0x84bbfc6c, {"", "", "4"});
  check("breast-cancer-wisconsin.data", 699, 8, 0x029098fa, {"1-5,7-9"});
  check("test_glove.txt", 76, 50, 0xf27f60f3);
  check("word2vec_pre_kv_c.txt", 1750, 10, 0xfaa6d330);
  check("siftsmall_query.fvecs", 100, 128, 0x9e3063f6);
  check("siftsmall_groundtruth.ivecs", 100, 100, 0xedbf535e);
  check("siftsmall_learn_256pts.fbin", 256, 128, 0x9f0b5a3a);
  check("lidar_source.ply", 69792, 3, 0xb147b23a);
  check("fuze_ascii.ply", 502, 3, 0x2927b459);
  check("platonic_shelf_big_endian.ply", 50, 3, 0x2014f64a);
  check("molecule_methane.xyz", 5, 3, 0x7a5624c0);
  check("molecule_extended.xyz", 192, 3, 0x16417f8d, {"", "", "", 0});
  check("molecule_extended.xyz", 62, 3, 0xe2aa77a8, {"", "", "", 1});
  check("molecule_extended.xyz", 8, 3, 0xd13a2840, {"", "", "", 2});
  check("npy/npyio_float32_2x3_forder.npy", 2, 3, 0x3f7d4ef3);
  check("npy/npyio_int64_2x3_forder.npy", 2, 3, 0x3f7d4ef3);
  check("npy/npyio_uint16_2x3_forder.npy", 2, 3, 0x3f7d4ef3);
  check("npy/sturdy_f8_2x3_big_endian.npy", 2, 3, 0xfa4e0e42);
  check("npy/npyjs_65x65_float16.npy", 65, 65, 0xcf7ccc47);
  check("faithful.csv", 272, 2, 0x5dd0eb32);
  check("seeds_dataset.txt", 210, 8, 0x128b5248);
#ifdef KITH_HAS_HDF5
  check("adata.h5ad:/obsm/array", 30, 50, 0x244cdc0c);
  check("matlab_v73.mat:var1", 128, 128, 0xed158ee5);
  check("glassCube_16.hdf5:/PartType0/Coordinates", 4096, 3, 0x6fe2e976);
  check("opensearch_ann_data.hdf5:/train", 600, 16, 0xd9c5842f);
  check("opensearch_ann_data.hdf5:/neighbors", 100, 600, 0x2531c03f);
#endif
}

TEST_F(PublicData, FindsTheBoxes) {
  auto const box = [&](char const* name) { return open_reader(path(name))->sources()[0].box; };
  EXPECT_EQ(box("NaCl-1040.extxyz").kind, Box::periodic);
  EXPECT_EQ(box("NaCl-1040.extxyz").sides,
            (Values{13.29106810939046, 12.174675844923703, 11.579089939193235}));
  EXPECT_EQ(box("mlip_test.xyz").lattice.size(), 9U);
#ifdef KITH_HAS_HDF5
  EXPECT_EQ(box("glassCube_16.hdf5:/PartType0/Coordinates").kind, Box::periodic);
  EXPECT_EQ(box("glassCube_16.hdf5:/PartType0/Coordinates").sides, (Values{1, 1, 1}));
#endif
}

TEST_F(PublicData, ExplainsTheRest) {
  EXPECT_TRUE(refused(path("breast-cancer-wisconsin.data"), {"line 24, column 6", "?"}));
  EXPECT_TRUE(refused(path("iris.csv"), {"line 1, column 4"}));
  EXPECT_TRUE(refused(path("molecule_extended.xyz"), {"3 frame(s)"}));
  EXPECT_TRUE(refused(path("npy/ndarray_f64_big_endian_fortran.npy"), {"3-D"}));
  EXPECT_TRUE(refused(path("npy/pyntcloud_diamond_structured.npy"), {"record array"}));
  EXPECT_TRUE(refused(path("npy/npzjl_linspace_v2.npy"), {"1-D"}));
  EXPECT_EQ(open_labels(path("npy/npzjl_linspace_v2.npy"), 11)->targets(0, 1), Values{0});
  EXPECT_TRUE(fails([&] { open_labels(path("npy/npyio_nans_inf.npy"), 4)->targets(0, 4); },
                    {"row 0, column 0", "not a finite number"}));
}

} // namespace
} // namespace kith::io::test
