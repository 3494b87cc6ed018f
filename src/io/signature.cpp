#include "io/signature.hpp"

#include "io/basics.hpp"
#include "io/failure.hpp"

#include <array>

namespace kith::io {
namespace {

using namespace std::string_view_literals;

struct Foreign {
  std::string_view magic;
  std::string_view name;
  std::string_view advice = "Save the points as .npy, HDF5 or CSV.";
  std::size_t offset = 0;
  std::string_view extension{}; ///< Where several formats share a container.
};

constexpr std::string_view zip = "PK\3\4";
constexpr std::string_view gzip = "\x1f\x8b";
constexpr std::string_view unpack = "Unpack it.";
constexpr std::string_view as_csv = "Save the table as CSV.";
constexpr std::string_view as_npy = "Save the array with numpy.save.";

constexpr std::array foreign_formats{
    Foreign{zip, "an Excel workbook (.xlsx)", as_csv, 0, ".xlsx"},
    Foreign{zip, "an OpenDocument spreadsheet", as_csv, 0, ".ods"},
    Foreign{zip, "a PyTorch file", as_npy, 0, ".pt"},
    Foreign{zip, "a PyTorch file", as_npy, 0, ".pth"},
    Foreign{zip, "a zip archive, such as .npz or .xlsx", "If it is NumPy's, end its name in .npz."},
    Foreign{gzip, "an R data file", as_csv, 0, ".rds"},
    Foreign{gzip, "an R data file", as_csv, 0, ".rda"},
    Foreign{gzip, "an R data file", as_csv, 0, ".rdata"},
    Foreign{gzip, "gzip data under another name", "Unpack it, or end its name in .gz."},
    Foreign{"PARE", "an encrypted Parquet file"},
    Foreign{"FEA1", "a Feather file of version 1", "Save it as version 2."},
    Foreign{"version https://git-lfs", "a pointer of Git LFS", "Fetch the data with git lfs pull."},
    Foreign{"ORC", "an ORC file"},
    Foreign{"Obj\1", "an Avro file"},
    Foreign{"GGUF", "a GGUF file", as_npy},
    Foreign{"\x80\2", "a Python pickle", as_npy},
    Foreign{"\x80\3", "a Python pickle", as_npy},
    Foreign{"\x80\4", "a Python pickle", as_npy},
    Foreign{"\x80\5", "a Python pickle", as_npy},
    Foreign{"MATLAB 5.0", "a MATLAB MAT-file of version 5 to 7", "Save it with -v7.3."},
    Foreign{"CDF", "a classic NetCDF file", "Convert it with nccopy -k netCDF-4."},
    Foreign{"\x0e\3\x13\1", "an HDF4 file", "Convert it with h4toh5."},
    Foreign{"\xd0\xcf\x11\xe0", "an Excel workbook (.xls)", as_csv},
    Foreign{"SQLite format 3", "an SQLite database", as_csv},
    Foreign{"<stata_dta>", "a Stata file", as_csv},
    Foreign{"$FL2", "an SPSS file", as_csv},
    Foreign{"SIMPLE  = ", "a FITS file"},
    Foreign{"LASF", "a LAS or LAZ point cloud", "Save it as PLY."},
    Foreign{"%%MatrixMarket", "a Matrix Market file"},
    Foreign{"ITEM: TIMESTEP", "a LAMMPS dump", "Save it as extended XYZ."},
    Foreign{"\x28\xb5\x2f\xfd", "compressed with zstd", unpack},
    Foreign{"\3757zXZ", "compressed with xz", unpack},
    Foreign{"BZh", "compressed with bzip2", unpack},
    Foreign{"\4\x22\x4d\x18", "compressed with LZ4", unpack},
    Foreign{"7z\xbc\xaf", "a 7-Zip archive", unpack},
    Foreign{"ustar", "a tar archive", unpack, 257}};

/// A table's first name may be PAR1 or CDF, so a short signature counts only in a binary file.
bool is_binary(std::string_view head) {
  return std::any_of(head.begin(), head.end(),
                     [](char c) { return static_cast<unsigned char>(c) < '\t'; });
}

void refuse_foreign(std::string const& path, std::string_view head) {
  bool const binary = is_binary(head);
  for (Foreign const& format : foreign_formats) {
    if ((binary || format.magic.size() >= 10) &&
        starts_with(head.substr(std::min(format.offset, head.size())), format.magic) &&
        ends_with(lower_case(path), format.extension)) {
      fail(path, "this is {}, which Kith cannot read. {}", format.name, format.advice);
    }
  }
}

/// The signature stands at 0, or after a user block of 512 bytes times a power of two.
bool is_hdf5(InputFile& file) {
  constexpr std::string_view magic = "\x89HDF\r\n\x1a\n";
  std::int64_t const end =
      file.random_access() ? file.size() : std::min<std::int64_t>(file.size(), 4096);
  for (std::int64_t at = 0; at + length_of(magic) <= end; at = at == 0 ? 512 : 2 * at) {
    if (file.read(at, length_of(magic)) == magic) {
      return true;
    }
  }
  return false;
}

/// A count of atoms, and then a line with the keys of extended XYZ.
bool is_extended_xyz(std::string_view head) {
  std::size_t const end = std::min(head.find_first_of("\r\n"), head.size());
  std::string_view const rest =
      head.substr(std::min(head.find_first_not_of("\r\n", end), head.size()));
  std::string const comment = lower_case(rest.substr(0, rest.find_first_of("\r\n")));
  return to_count(trimmed(head.substr(0, end))) &&
         std::min(comment.find("lattice="), comment.find("properties=")) != std::string::npos;
}

} // namespace

Format format_in(InputFile& file) {
  Format const named = format_of(file.path());
  // These start with a count, which may look like any signature.
  for (Format const plain : {Format::fvecs, Format::ivecs, Format::bvecs, Format::fbin,
                             Format::f16bin, Format::u8bin, Format::i8bin, Format::idx}) {
    if (named == plain) {
      return named;
    }
  }
  std::string const head = file.read(0, std::min<std::int64_t>(file.size(), 4096));
  if (starts_with(head, "\x93NUMPY")) {
    return Format::npy;
  }
  if (starts_with(head, "ply\nformat ") || starts_with(head, "ply\r\nformat ")) {
    return Format::ply;
  }
  if (named == Format::npz && starts_with(head, "PK")) {
    return named;
  }
  if (starts_with(head, "PAR1") && is_binary(head)) {
    return Format::parquet;
  }
  if (starts_with(head, "ARROW1\0\0"sv) || starts_with(head, "\xff\xff\xff\xff")) {
    return Format::arrow;
  }
  // The length of its header, which is JSON.
  if (head.size() > 9 && head.compare(4, 5, "\0\0\0\0{"sv) == 0 &&
      (head[9] == '"' || named == Format::safetensors)) {
    return Format::safetensors;
  }
  refuse_foreign(file.path(), head);
  if (is_hdf5(file)) {
    return Format::hdf5;
  }
  return named == Format::table && is_extended_xyz(head) ? Format::xyz : named;
}

} // namespace kith::io
