#include "filters/cpu/x86_vectors.hpp"

namespace kith::cpu {
namespace {

/// Four tiles of sums, from two of queries and two of references.
struct Amx : X86Vectors<Amx> {
  static constexpr int queries = 32;
  static constexpr int references = 32;

  template <class Scan>
  static void multiply(Scan const& scan, char const* query, char const* reference,
                       typename Scan::Products& products) {
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (int word = 0; word < scan.words; word += line_bytes / 4) {
      _tile_stream_loadd(4, query, scan.query_bytes);
      _tile_loadd(6, reference, line_bytes);
      _tile_dpbssd(0, 4, 6);
      _tile_loadd(7, reference + scan.strip_bytes, line_bytes);
      _tile_dpbssd(1, 4, 7);
      _tile_stream_loadd(5, query + 16 * scan.query_bytes, scan.query_bytes);
      _tile_dpbssd(2, 5, 6);
      _tile_dpbssd(3, 5, 7);
      query += line_bytes;
      reference += std::ptrdiff_t{line_bytes} * strip_rows;
    }
    _tile_stored(0, &products[0][0], sizeof products[0]);
    _tile_stored(1, &products[0][1], sizeof products[0]);
    _tile_stored(2, &products[16][0], sizeof products[0]);
    _tile_stored(3, &products[16][1], sizeof products[0]);
  }
};

/// Eight tiles of 16 lines.
struct alignas(64) TileShapes {
  std::uint8_t palette = 1;
  std::uint8_t reserved[15] = {};
  std::uint16_t bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
  std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
};

constexpr TileShapes tile_shapes;

void run(FilterTask const& task, Int8Work const& work) {
  _tile_loadconfig(&tile_shapes);
  Int8Scan<Amx>(task).run(work);
  _tile_release();
}

} // namespace

constexpr Int8Kernel amx_kernel{run, Amx::queries};

} // namespace kith::cpu
