// How the AMX kernels use the tile registers: four hold a square of 32 x 32 sums, and two hold each operand.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr int kSquare = kPanel;               // its side
constexpr int kPanelLine = kPanel * 4;        // the bytes of a line of sums, or of a right operand
constexpr int kLeftBytes = kSquare * kLine;   // of a left operand: a line for each row
constexpr int kRightBytes = 16 * kPanelLine;  // of a right operand
constexpr int kHalvesInLine = kLine / 2;

using Square = float[kSquare][kPanel];

// Cuts off the bits that bfloat16 lacks.
inline Floats truncated(Floats x) { return as_floats(bit_and(as_words(x), splat(int32_t(0xFFFF0000)))); }

// With kRows of 16, only the square's upper half is used.
template <int kRows = kSquare>
struct SquareSums {
  static constexpr bool kWhole = kRows > kLanes;

  static void clear() {
    clear_tile<0>(), clear_tile<1>();
    if (kWhole) clear_tile<2>(), clear_tile<3>();
  }

  static void load(const float (*sums)[kPanel]) {
    load_tile<0>(sums[0], kPanelLine), load_tile<1>(sums[0] + kLanes, kPanelLine);
    if (kWhole) load_tile<2>(sums[kLanes], kPanelLine), load_tile<3>(sums[kLanes] + kLanes, kPanelLine);
  }

  template <class Sum>
  static void store(Sum (*sums)[kPanel]) {
    store_tile<0>(sums[0], kPanelLine), store_tile<1>(sums[0] + kLanes, kPanelLine);
    if (kWhole) store_tile<2>(sums[kLanes], kPanelLine), store_tile<3>(sums[kLanes] + kLanes, kPanelLine);
  }

  // Adds left x right. If `right` is null, it is the one before. The streamed operand bypasses the L1 cache.
  template <Format kFormat, bool kStreamsLeft>
  static void add(const void* left, const void* right) {
    const auto *rows = static_cast<const std::byte*>(left), *columns = static_cast<const std::byte*>(right);
    read<4, kStreamsLeft>(rows, kLine);
    if (right) read<6, !kStreamsLeft>(columns, kPanelLine);
    multiply<kFormat, 0, 4, 6>();
    if (right) read<7, !kStreamsLeft>(columns + kLine, kPanelLine);
    multiply<kFormat, 1, 4, 7>();
    if (!kWhole) return;
    read<5, kStreamsLeft>(rows + kLanes * kLine, kLine);
    multiply<kFormat, 2, 5, 6>();
    multiply<kFormat, 3, 5, 7>();
  }

 private:
  template <int kTile, bool kStreams>
  static void read(const std::byte* p, int stride) {
    kStreams ? stream_tile<kTile>(p, stride) : load_tile<kTile>(p, stride);
  }

  template <Format kFormat, int kSums, int kLeft, int kRight>
  static void multiply() {
    kFormat == Format::kInt8 ? add_int8_product<kSums, kLeft, kRight>() : add_bfloat16_product<kSums, kLeft, kRight>();
  }
};

}  // namespace pagerush::PAGERUSH_TARGET
