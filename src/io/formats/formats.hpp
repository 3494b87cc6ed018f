#pragma once

#include "io/binary/stored_type.hpp"
#include "io/input_file.hpp"
#include "io/reader.hpp"

namespace kith::io {

enum class Format { table, npy, fvecs, ivecs, bvecs, fbin, u8bin, i8bin, idx, ply, xyz, hdf5 };

/// The format that a file's name stands for, in any letter case and before any `.gz`.
Format format_of(std::string const& path);

/// As open_reader(), but the file may have no rows.
std::unique_ptr<Reader> open_format(std::string const& path, ReadOptions const& options);
std::unique_ptr<Reader> open_as(Format format, Input const& file, ReadOptions const& options,
                                std::string const& dataset = {});

std::unique_ptr<Reader> open_npy(Input const& file, ReadOptions const& options);
std::unique_ptr<Reader> open_vecs(Input const& file, StoredType type, ReadOptions const& options);
std::unique_ptr<Reader> open_bin(Input const& file, StoredType type, ReadOptions const& options);
std::unique_ptr<Reader> open_idx(Input const& file, ReadOptions const& options);
std::unique_ptr<Reader> open_ply(Input const& file, ReadOptions const& options);
std::unique_ptr<Reader> open_xyz(Input const& file, ReadOptions const& options);
/// With no `dataset`, the file's only candidate.
std::unique_ptr<Reader> open_hdf5(InputFile const& file, std::string const& dataset,
                                  ReadOptions const& options);

} // namespace kith::io
