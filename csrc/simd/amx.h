// AVX-512 with AMX: Intel servers from Sapphire Rapids on. It adds eight tile registers of 16 lines of 64 bytes.
//
// A product takes a left tile as [row][input], and a right one as [word of inputs][column]. Its sums are [row][column].
#pragma once

#include "avx512_vnni.h"

#define PAGERUSH_AMX

#ifdef PAGERUSH_SIMDE
#include "amx_emulated.h"
#else

namespace pagerush::PAGERUSH_TARGET {

// Sets the tiles' shapes for as long as it lives. Another library may set its own on this thread in between.
struct TileRegisters {
  TileRegisters() {
    struct alignas(64) Shapes {
      uint8_t palette[16];
      uint16_t bytes[16];
      uint8_t lines[16];
    };
    static constexpr Shapes kWhole{{1}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    asm volatile("ldtilecfg %0" ::"m"(kWhole));
  }
  ~TileRegisters() { asm volatile("tilerelease"); }
};

// GCC's intrinsics for these do not tell it that they touch memory.
template <int kTile>
inline void load_tile(const void* p, ptrdiff_t stride) {
  asm volatile("tileloadd (%0,%1,1), %%tmm%c2" ::"r"(p), "r"(stride), "i"(kTile) : "memory");
}
// The same for what is read once, and should not displace the other operand from the L1 cache.
template <int kTile>
inline void stream_tile(const void* p, ptrdiff_t stride) {
  asm volatile("tileloaddt1 (%0,%1,1), %%tmm%c2" ::"r"(p), "r"(stride), "i"(kTile) : "memory");
}
template <int kTile>
inline void store_tile(void* p, ptrdiff_t stride) {
  asm volatile("tilestored %%tmm%c2, (%0,%1,1)" ::"r"(p), "r"(stride), "i"(kTile) : "memory");
}
template <int kTile>
inline void clear_tile() {
  asm volatile("tilezero %%tmm%c0" ::"i"(kTile));
}
template <int kSums, int kLeft, int kRight>
inline void add_int8_product() {
  asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(kSums), "i"(kLeft), "i"(kRight));
}
template <int kSums, int kLeft, int kRight>
inline void add_bfloat16_product() {
  asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(kSums), "i"(kLeft), "i"(kRight));
}

// Rounds two vectors to bfloat16, the one after the other.
inline Words to_bfloat16(Floats low, Floats high) { return (Words)_mm512_cvtne2ps_pbh(high, low); }
// x - floor(x), and a * 2^floor(x).
inline Floats above_floor(Floats x) { return _mm512_reduce_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
inline Floats times_power(Floats a, Floats x) { return _mm512_scalef_ps(a, x); }

inline void transpose(Words (&lines)[kLanes]) {
  Words other[kLanes];
  PAGERUSH_UNROLL
  for (int i = 0; i < kLanes; i += 2) {
    other[i] = _mm512_unpacklo_epi32(lines[i], lines[i + 1]);
    other[i + 1] = _mm512_unpackhi_epi32(lines[i], lines[i + 1]);
  }
  PAGERUSH_UNROLL
  for (int i = 0; i < kLanes; i += 2) {
    const int from = i / 4 * 4 + i / 2 % 2;
    lines[i] = _mm512_unpacklo_epi64(other[from], other[from + 2]);
    lines[i + 1] = _mm512_unpackhi_epi64(other[from], other[from + 2]);
  }
  PAGERUSH_UNROLL
  for (int i = 0; i < kLanes / 2; ++i) {
    const int at = i / 4 * 8 + i % 4;
    other[at] = _mm512_shuffle_i32x4(lines[at], lines[at + 4], 0x88);
    other[at + 4] = _mm512_shuffle_i32x4(lines[at], lines[at + 4], 0xDD);
  }
  PAGERUSH_UNROLL
  for (int i = 0; i < kLanes / 2; ++i) {
    lines[i] = _mm512_shuffle_i32x4(other[i], other[i + 8], 0x88);
    lines[i + 8] = _mm512_shuffle_i32x4(other[i], other[i + 8], 0xDD);
  }
}

}  // namespace pagerush::PAGERUSH_TARGET

#endif
