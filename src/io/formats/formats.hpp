#pragma once

#include "io/binary/stored_type.hpp"
#include "io/input_file.hpp"
#include "io/reader.hpp"

namespace kith::io {

enum class Format {
  table,
  npy,
  fvecs,
  ivecs,
  bvecs,
  fbin,
  u8bin,
  i8bin,
  idx,
  ply,
  xyz,
  f16bin,
  npz,
  safetensors,
  arrow,
  parquet,
  hdf5
};

/// The format that a file's name stands for, in any letter case and before any `.gz`.
Format format_of(std::string const& path);

/// As open_reader(), but the file may have no rows. If it then has no shape either, null.
std::unique_ptr<Reader> open_format(std::string const& path, ReadOptions const& options);
std::unique_ptr<Reader> open_as(Format format, Input const& file, ReadOptions const& options,
                                std::string const& dataset = {});

std::unique_ptr<Reader> open_npy(Input const& file, ReadOptions const& options);
std::unique_ptr<Reader> open_vecs(Input const& file, StoredType type, ReadOptions const& options);
std::unique_ptr<Reader> open_bin(Input const& file, StoredType type, ReadOptions const& options);
std::unique_ptr<Reader> open_idx(Input const& file, ReadOptions const& options);
std::unique_ptr<Reader> open_ply(Input const& file, ReadOptions const& options);
std::unique_ptr<Reader> open_xyz(Input const& file, ReadOptions const& options);
/// Parquet, or Arrow's file or stream.
std::unique_ptr<Reader> open_arrow(Format format, InputFile& file, ReadOptions const& options);

// With no `dataset`, these take the file's only candidate.
std::unique_ptr<Reader> open_npz(Input const& file, std::string const& dataset,
                                 ReadOptions const& options);
std::unique_ptr<Reader> open_safetensors(Input const& file, std::string const& dataset,
                                         ReadOptions const& options);
std::unique_ptr<Reader> open_hdf5(InputFile const& file, std::string const& dataset,
                                  ReadOptions const& options);

/// For a container that lacks the `wanted` array, or where none is named: its only candidate, or
/// an error that lists them. `noun` is the format's word for an array.
std::string only_candidate(std::string const& path, std::string_view noun,
                           std::string const& wanted, std::vector<std::string> const& candidates);

/// Whether an array of so many dimensions has a row for each point.
inline bool rank_suits(std::size_t rank, ReadOptions const& options) {
  return rank == 2 || (rank == 1 && options.labels_for);
}

/// The first `rows` rows of a reader that has as many.
std::unique_ptr<Reader> first_rows(std::unique_ptr<Reader> reader, std::int64_t rows);

} // namespace kith::io
