// AVX-512 with VNNI: Intel from Cascade Lake on, and Zen 4. portable.h says what each operation means.
//
// BF16 dot products are left out. On Zen 4 they run at the rate of the int16 ones, which keep six more bits.
#pragma once

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ == 12  // it warns about its own intrinsics
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include "x86.h"

#define PAGERUSH_WIDE_DOTS

namespace pagerush::PAGERUSH_TARGET {

constexpr int kLanes = 16;
// Twelve sums are enough to keep the multipliers busy. On Zen 4, tiles of twelve rows are no faster.
constexpr int kTileRows = 6;

using Floats = __m512;
using Words = __m512i;

inline Floats splat(float x) { return _mm512_set1_ps(x); }
inline Words splat(int32_t x) { return _mm512_set1_epi32(x); }
inline Floats load(const float* p) { return _mm512_loadu_ps(p); }
inline Words load(const int32_t* p) { return _mm512_loadu_si512(p); }
inline Words load_halves(const uint16_t* p) {
  return _mm512_cvtepu16_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(p)));
}
inline void store(float* p, Floats a) { _mm512_storeu_ps(p, a); }
inline void store(int32_t* p, Words a) { _mm512_storeu_si512(p, a); }

#ifndef PAGERUSH_SIMDE
// maps/common.h says what these mean, and has them for the other targets.
inline Floats load_some(const float* p, int count) { return _mm512_maskz_loadu_ps(__mmask16((1u << count) - 1), p); }
inline void store_some(float* p, Floats a, int count) { _mm512_mask_storeu_ps(p, __mmask16((1u << count) - 1), a); }
#endif

inline Floats add(Floats a, Floats b) { return _mm512_add_ps(a, b); }
inline Floats sub(Floats a, Floats b) { return _mm512_sub_ps(a, b); }
inline Floats mul(Floats a, Floats b) { return _mm512_mul_ps(a, b); }
inline Floats div(Floats a, Floats b) { return _mm512_div_ps(a, b); }
inline Floats mul_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
inline Floats abs(Floats a) { return _mm512_andnot_ps(splat(-0.0f), a); }
inline Floats sqrt(Floats a) { return _mm512_sqrt_ps(a); }
inline Floats max(Floats a, Floats b) { return _mm512_max_ps(a, b); }
inline Floats min(Floats a, Floats b) { return _mm512_min_ps(a, b); }
inline uint32_t greater_lanes(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ); }
template <int kDistance>
inline Floats swap(Floats a) {
  constexpr int kOrder = kDistance == 1 || kDistance == 4 ? 0xB1 : 0x4E;
  if constexpr (kDistance >= 4) {
    return _mm512_shuffle_f32x4(a, a, kOrder);
  } else {
    return _mm512_shuffle_ps(a, a, kOrder);
  }
}
inline float first(Floats a) { return _mm_cvtss_f32(_mm512_castps512_ps128(a)); }

inline Floats as_floats(Words a) { return _mm512_castsi512_ps(a); }
inline Words as_words(Floats a) { return _mm512_castps_si512(a); }
inline Floats to_floats(Words a) { return _mm512_cvtepi32_ps(a); }
inline Words round(Floats a) { return _mm512_cvtps_epi32(a); }
template <int kBits>
inline Words shift_left(Words a) {
  return _mm512_slli_epi32(a, kBits);
}
template <int kBits>
inline Words shift_right(Words a) {
  return _mm512_srli_epi32(a, kBits);
}
inline Words add(Words a, Words b) { return _mm512_add_epi32(a, b); }
inline Words max(Words a, Words b) { return _mm512_max_epi32(a, b); }
inline Words bit_xor(Words a, Words b) { return _mm512_xor_si512(a, b); }
inline Words bit_and(Words a, Words b) { return _mm512_and_si512(a, b); }
inline Words bit_or(Words a, Words b) { return _mm512_or_si512(a, b); }

// Packing works within each quarter of a register, so a permutation puts the values back in order.
inline void store_narrow(int16_t* p, Words a, Words b) {
  _mm512_storeu_si512(p, _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), _mm512_packs_epi32(a, b)));
}
inline void store_narrow(int8_t* p, Words a, Words b, Words c, Words d) {
  const Words bytes = _mm512_packs_epi16(_mm512_packs_epi32(a, b), _mm512_packs_epi32(c, d));
  const Words order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  _mm512_storeu_si512(p, _mm512_permutexvar_epi32(order, bytes));
}

#if defined(__GNUC__) && !defined(__clang__) && !defined(PAGERUSH_SIMDE)
// Given the intrinsics, GCC copies each sum to another register and back, and spills a tile's sums.
inline Words add_dot_halves(Words sum, Words a, Words b) {
  asm volatile("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}
inline Words add_dot_bytes(Words sum, Words a, Words b) {
  asm volatile("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}
#else
inline Words add_dot_halves(Words sum, Words a, Words b) { return _mm512_dpwssd_epi32(sum, a, b); }
inline Words add_dot_bytes(Words sum, Words a, Words b) { return _mm512_dpbusd_epi32(sum, a, b); }
#endif

}  // namespace pagerush::PAGERUSH_TARGET

#include "panel_dots.h"
