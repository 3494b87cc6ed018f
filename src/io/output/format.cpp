#include "io/output/format.hpp"

#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/output/output_file.hpp"

#include <filesystem>
#include <map>

namespace kith::io {
namespace {

/// The extensions of formats in which no result is written. A name of the user's own, such as
/// `run.k10`, promises nothing, so it is these that are listed and not the names allowed.
constexpr std::string_view other_formats =
    // Compressed files and archives.
    " 7z br bz bz2 bzip2 bgz cab cpio gz gzip lz lz4 lzma lzo rar snappy sz tar tbz tbz2 tgz txz xz"
    " z zip zlib zst zstd"
    // Vectors, arrays, tensors and indexes.
    " ann annoy asdf b2nd bbin binary blosc bp bvec bvecs ckpt dbin dvecs f16 f16bin f32 f64"
    " f64bin faiss fbin fvec ggml gguf hbin hnsw i32 i32bin i64 i64bin i8bin idx index ivec"
    " float16 float32 float64 i8 int8 int32 int64 ivf keras lvecs mm mmap mtx n5 onnx pb pt pth"
    " raw safetensors tdb tfrecord tfrecords tiledb torch u8 u32 u32bin u64 u64bin u8bin ubin uint8"
    " uint32 uint64 usearch zarr"
    // Scientific containers.
    " bam cdf cgns dcm exo fit fits fts grb grib grib2 h4 h5ad h5md h5mu h5part h5seurat hd5 hdf"
    " hdf4 he5 jld jld2 jls loom mat matlab mrc nc nc3 nc4 netcdf nii nwb nxs root silo"
    // Tables and databases.
    " accdb arff arrow arrows avro db dbf dta duckdb fea feather fst ftr gnumeric ipc lance libsvm"
    " lmdb mdb numbers ods orc parq pq pqt psv qs rda rdata rds sas7bdat sav sql sqlite"
    " geoparquet rdb sqlite3 ssv svm xls xlsb xlsm xlsx xlt xltx xpt"
    // Serialised objects and marked-up text.
    " bson cbor dill geojson htm html ini ipynb joblib json json5 jsonl markdown md mpk msgpack"
    " mpack ndjson pck pickle pk pkl proto rst tex toml xml yaml yml"
    // Graphs, point clouds, meshes and molecules.
    " cif dcd dot e57 extxyz gexf glb gltf gml gpkg graphml gro gsd gv kml lammpstrj las laz mol2"
    " obj off pcd pdb ply sdf shp stl traj trr vti vtk vtp vtu xdmf xtc xyz"
    // Documents and media.
    " avi bmp doc docx eps gif jpeg jpg mp3 mp4 odt pdf png ppt pptx ps rtf svg tif tiff wav webp ";

std::optional<OutputFormat> written_format(std::string const& extension) {
  static std::map<std::string, OutputFormat> const formats{
      {"csv", OutputFormat::csv},          {"tsv", OutputFormat::tsv},
      {"tab", OutputFormat::tsv},          {"npy", OutputFormat::npy},
      {"ivecs", OutputFormat::ivecs},      {"h5", OutputFormat::hdf5},
      {"fvecs", OutputFormat::fvecs},      {"hdf5", OutputFormat::hdf5},
      {"npz", OutputFormat::npz},          {"ibin", OutputFormat::ground_truth},
      {"bin", OutputFormat::ground_truth}, {"parquet", OutputFormat::parquet}};
  auto const found = formats.find(extension);
  return found == formats.end() ? std::nullopt : std::optional(found->second);
}

/// The extension in lower case, if it names a format; otherwise empty.
std::string known_extension(std::string_view name) {
  name = trimmed(name.substr(name.rfind('/') + 1));
  std::size_t const dot = name.rfind('.');
  std::string const tail = lower_case(name.substr(dot + 1));
  // MNIST's files end in -idx3-ubyte or .idx3-ubyte.
  if (std::size_t const idx = tail.rfind("idx");
      idx != std::string::npos && (idx == 0 || tail[idx - 1] == '-') && is_digit(tail[idx + 3])) {
    return "idx";
  }
  bool const known = written_format(tail) || other_formats.find(' ' + tail + ' ') != tail.npos;
  return known && dot != std::string_view::npos ? tail : "";
}

/// The extension that says what a reader of the output will expect; empty if none does.
std::string promised_extension(std::string const& path) {
  for (auto colon = path.find(':'); colon != std::string::npos; colon = path.find(':', colon + 1)) {
    std::error_code ignored;
    if (!known_extension(path.substr(0, colon)).empty() &&
        !std::filesystem::is_directory(path.substr(0, path.find('/', colon)), ignored)) {
      fail(path, "an output is a file of its own. Leave out the name of the dataset.");
    }
  }
  std::string const given = known_extension(path);
  std::string const temporary = temporary_path(path);
  std::string const linked = temporary.empty() ? "" : known_extension(final_name(temporary));
  if (!given.empty() && !linked.empty() && given != linked &&
      (!written_format(given) || written_format(given) != written_format(linked))) {
    fail(path, "this is a link to {}, whose name says another format. Name that file.",
         final_name(temporary));
  }
  return given.empty() ? linked : given;
}

} // namespace

OutputFormat output_format(std::string const& path, Content content, ResultShape const& shape) {
  using Format = OutputFormat;
  std::string const extension = promised_extension(path);
  std::optional<Format> const format = extension.empty() ? Format::csv : written_format(extension);
  auto const allow = [&](char const* what, char const* names, std::vector<Format> formats) {
    formats.insert(formats.end(), {Format::csv, Format::tsv});
    if (std::count(formats.begin(), formats.end(), format) == 0) {
      fail(path, "Kith does not write {} as .{}. Use {}.csv or .tsv.", what, extension, names);
    }
  };
  bool const neighbours = content == Content::indices || content == Content::distances;
  if (neighbours && shape.neighbours) {
    allow("rows of differing lengths", ".npz, .h5, .parquet, ",
          {Format::npz, Format::hdf5, Format::parquet});
  } else if (content == Content::indices) {
    allow("indices", ".npy, .ivecs, .ibin, .npz, .h5, .parquet, ",
          {Format::npy, Format::ivecs, Format::ground_truth, Format::npz, Format::hdf5,
           Format::parquet});
  } else if (neighbours) {
    allow("distances", ".npy, .fvecs, .npz, .h5, .parquet, ",
          {Format::npy, Format::fvecs, Format::npz, Format::hdf5, Format::parquet});
  } else if (content == Content::bins) {
    allow("counts of pairs", "", {});
  } else if (content == Content::classes && shape.class_values.empty()) {
    allow("labels other than whole numbers", ".parquet, ", {Format::parquet});
  } else {
    allow("this result", ".npy, .npz, .h5, .parquet, ",
          {Format::npy, Format::npz, Format::hdf5, Format::parquet});
  }
  if (saturated_product(shape.queries, shape.k) > std::int64_t{1} << 56) {
    fail(path, "{} rows of {} neighbours are more than a file can hold.", shape.queries, shape.k);
  }
  if (format == Format::ivecs && shape.largest_index > std::numeric_limits<std::int32_t>::max()) {
    fail(path, "indices go up to {}, and .ivecs holds only 32 bits. Write .npy.",
         shape.largest_index);
  }
  if (format == Format::ground_truth &&
      std::max({shape.largest_index + 1, shape.queries, shape.k}) > UINT32_MAX) {
    fail(path, "there are {} references and {} queries, and .{} holds only 32 bits. Write .npz.",
         shape.largest_index + 1, shape.queries, extension);
  }
  if ((format == Format::ground_truth || format == Format::npz || format == Format::parquet) &&
      temporary_path(path).empty()) {
    fail(path, ".{} cannot be written to a pipe or a device.", extension);
  }
  return *format;
}

bool shows_names(std::string const& path) {
  auto const format = written_format(promised_extension(path)).value_or(OutputFormat::csv);
  return format == OutputFormat::csv || format == OutputFormat::tsv ||
         format == OutputFormat::parquet;
}

void check_json_name(std::string const& path) {
  if (std::string const extension = promised_extension(path);
      !extension.empty() && extension != "json") {
    fail(path, "Kith does not write the report as .{}. Use .json.", extension);
  }
}

bool names_hdf5(std::string const& path) {
  return written_format(promised_extension(path)) == OutputFormat::hdf5;
}

} // namespace kith::io
