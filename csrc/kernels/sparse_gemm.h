// GEMM for rows whose inputs are nearly all close to zero, as those of some MLPs are after their activation.
//
// A row becomes a list of the inputs that count, and adds up just their weights, which keep the checkpoint's
// values. An input that is kept costs as much as four in an int8 GEMM with AVX2, and as eight with AVX-512.
#pragma once

#include "epilogue.h"
#include "tiles.h"

#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace pagerush::PAGERUSH_TARGET {

inline int lowest_bit(uint64_t bits) {
#ifdef _MSC_VER
  unsigned long index;
  _BitScanForward64(&index, bits);
  return static_cast<int>(index);
#else
  return __builtin_ctzll(bits);
#endif
}

template <Format kFormat>
class SparseGemm {
  // Of a row's length. In granite-docling, the inputs below it add up to a fifth to a half of an int8 GEMM's error.
  static constexpr float kNegligible = 1e-3f;
  static constexpr uint32_t kPlaceBits = kMostSparseInputs - 1;
  using Tiles = FloatTiles<kFormat>;

 public:
  static constexpr int kHeight = kTileRows;
  static constexpr int kBlockBytes = 8 << 20;  // of which little is filled
  static constexpr int kTasksPerThread = 12;
  static size_t tile_bytes(const Matrix& matrix) { return kHeight * list_words(matrix) * sizeof(uint32_t); }

  SparseGemm(const Linear& op, std::byte* inputs)
      : matrix_(*op.matrix), epilogue_(op), rows_(op.rows), lists_(reinterpret_cast<uint32_t*>(inputs)) {}

  // A list is its length, and then a word for each input: its value as a bfloat16, above its place.
  void prepare(int row, const float* x) const {
    const int width = matrix_.groups * kGroup;
    Floats squares[4] = {splat(0.0f), splat(0.0f), splat(0.0f), splat(0.0f)};
    for (int i = 0; i < width; i += 4 * kLanes) {
      PAGERUSH_UNROLL
      for (int v = 0; v < 4; ++v) squares[v] = mul_add(load(x + i + v * kLanes), load(x + i + v * kLanes), squares[v]);
    }
    const float least = kNegligible * sqrtf(sum_lanes(add(add(squares[0], squares[1]), add(squares[2], squares[3]))));
    uint32_t *list = list_of(row), count = 0;
    if (!(least < INFINITY)) list[++count] = 0x7FC00000;  // a NaN
    for (int start = 0; start < width; start += kGroup) {
      uint64_t kept = 0;
      PAGERUSH_UNROLL
      for (int i = 0; i < kGroup; i += kLanes) kept |= uint64_t{greater_lanes(abs(load(x + start + i)), splat(least))} << i;
      for (; kept; kept &= kept - 1) {
        const uint32_t place = start + lowest_bit(kept);
        uint32_t bits;
        memcpy(&bits, x + place, sizeof bits);
        list[++count] = ((bits + kPlaceBits / 2) & ~kPlaceBits) | place;
      }
    }
    list[0] = count;
  }

  // Takes the strips that start in this range.
  void multiply(int first_tile, int end_tile, int first_panel, int end_panel) const {
    const size_t panel_bytes = matrix_.groups * group_bytes(matrix_);
    for (int panel = round_up(first_panel, kStrip); panel < end_panel; panel += kStrip) {
      const std::byte* strip = matrix_.data + panel * panel_bytes;
      with_rows<kStrip>(matrix_.panels - panel, [&](auto panels) {
        constexpr int kPanels = decltype(panels)::value;
        // A block's rows use most of a strip between them, and memory gives it faster in order.
        for (size_t i = 0; i < kPanels * panel_bytes; i += kLine) prefetch_to_l2(strip + i);
        for (int tile = first_tile; tile < end_tile; ++tile) multiply_strip<kPanels>(tile * kHeight, panel, strip);
      });
    }
  }

 private:
  static size_t list_words(const Matrix& matrix) { return matrix.groups * kGroup + kLine / sizeof(uint32_t); }
  uint32_t* list_of(int row) const { return lists_ + row * list_words(matrix_); }

  template <int kPanels>
  void multiply_strip(int first_row, int first_panel, const std::byte* strip) const {
    const int rows = smaller(kHeight, rows_ - first_row);
    alignas(kLine) TileSums out[kPanels];
    for (int row = 0; row < rows; ++row) {
      Floats sums[kPanels][2];
      PAGERUSH_UNROLL
      for (int panel = 0; panel < kPanels; ++panel) {
        sums[panel][0] = sums[panel][1] = splat(0.0f);
        epilogue_.fetch(first_row + row, first_panel + panel);
      }
      const uint32_t* list = list_of(first_row + row);
      prefetch(list + list_words(matrix_));
      for (uint32_t i = 1; i <= list[0]; ++i) {
        const Floats x = as_floats(bit_and(splat(int32_t(list[i])), splat(int32_t(~kPlaceBits))));
        const std::byte* line = strip + (list[i] & kPlaceBits) * kPanels * Tiles::kLineBytes;
        PAGERUSH_UNROLL
        for (int panel = 0; panel < kPanels; ++panel) {
          const auto [left, right] = Tiles::read(line + panel * Tiles::kLineBytes);
          sums[panel][0] = mul_add(left, x, sums[panel][0]);
          sums[panel][1] = mul_add(right, x, sums[panel][1]);
        }
      }
      PAGERUSH_UNROLL
      for (int panel = 0; panel < kPanels; ++panel) {
        store(out[panel][row], sums[panel][0]);
        store(out[panel][row] + kLanes, sums[panel][1]);
      }
    }
    for (int panel = 0; panel < kPanels; ++panel) epilogue_.finish(out[panel], first_row, rows, first_panel + panel);
  }

  const Matrix matrix_;
  const Epilogue epilogue_;
  const int rows_;
  uint32_t* const lists_;
};

}  // namespace pagerush::PAGERUSH_TARGET
