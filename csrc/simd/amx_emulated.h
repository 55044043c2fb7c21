// What amx.h has, in plain C++, so that tests/kernels can run its kernels on any processor. SIMDe has no AMX.
#pragma once

#include <math.h>
#include <stddef.h>
#include <string.h>

namespace pagerush::PAGERUSH_TARGET {

struct TileRegisters {
  TileRegisters() {}
};

union Tile {
  int8_t bytes[16][64];
  uint16_t halves[16][32];
  int32_t words[16][16];
  float floats[16][16];
};
inline thread_local Tile tiles[8];

template <int kTile>
inline void load_tile(const void* p, ptrdiff_t stride) {
  for (int line = 0; line < 16; ++line) memcpy(tiles[kTile].bytes[line], static_cast<const char*>(p) + line * stride, 64);
}
template <int kTile>
inline void stream_tile(const void* p, ptrdiff_t stride) {
  load_tile<kTile>(p, stride);
}
template <int kTile>
inline void store_tile(void* p, ptrdiff_t stride) {
  for (int line = 0; line < 16; ++line) memcpy(static_cast<char*>(p) + line * stride, tiles[kTile].bytes[line], 64);
}
template <int kTile>
inline void clear_tile() {
  tiles[kTile] = {};
}
template <int kSums, int kLeft, int kRight>
inline void add_int8_product() {
  for (int i = 0; i < 16 * 16 * 64; ++i) {
    const int row = i / 1024, column = i / 64 % 16, k = i % 64;
    tiles[kSums].words[row][column] += tiles[kLeft].bytes[row][k] * tiles[kRight].bytes[k / 4][4 * column + k % 4];
  }
}
template <int kSums, int kLeft, int kRight>
inline void add_bfloat16_product() {
  const auto wide = [](uint32_t half) { return __builtin_bit_cast(float, half << 16); };
  for (int i = 0; i < 16 * 16 * 32; ++i) {
    const int row = i / 512, column = i / 32 % 16, k = i % 32;
    tiles[kSums].floats[row][column] += wide(tiles[kLeft].halves[row][k]) * wide(tiles[kRight].halves[k / 2][2 * column + k % 2]);
  }
}

inline Words to_bfloat16(Floats low, Floats high) {
  Tile in, out;
  store(in.floats[0], low);
  store(in.floats[1], high);
  for (int i = 0; i < 32; ++i) {
    const uint32_t bits = in.words[i / 16][i % 16];
    out.halves[0][i] = (isnan(in.floats[i / 16][i % 16]) ? bits : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
  return load(out.words[0]);
}

template <class Function>
inline Floats by_lanes(Floats a, Floats b, const Function& function) {
  float x[kLanes], y[kLanes];
  store(x, a);
  store(y, b);
  for (int i = 0; i < kLanes; ++i) x[i] = function(x[i], y[i]);
  return load(x);
}
inline Floats above_floor(Floats x) {
  return by_lanes(x, x, [](float a, float) { return isinf(a) ? 0 : a - floorf(a); });
}
inline Floats times_power(Floats a, Floats x) {
  return by_lanes(a, x, [](float b, float y) { return b * exp2f(floorf(y)); });
}

inline void transpose(Words (&lines)[kLanes]) {
  Tile in, out;
  memcpy(&in, lines, sizeof in);
  for (int i = 0; i < 16 * 16; ++i) out.words[i / 16][i % 16] = in.words[i % 16][i / 16];
  memcpy(lines, &out, sizeof out);
}

}  // namespace pagerush::PAGERUSH_TARGET
