// Vectors of 256 bits: AVX2 with FMA. portable.h says what each operation means.
#pragma once

#include "x86.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr int kLanes = 8;
// 6 rows by 2 vectors is 12 sums; two weights, one input and one product fill the 16 registers.
// On Zen 3, tiles of 4 x 3 and 3 x 4 vectors are within 1% of this one.
constexpr int kTileRows = 6;

using Floats = __m256;
using Words = __m256i;

inline Floats splat(float x) { return _mm256_set1_ps(x); }
inline Words splat(int32_t x) { return _mm256_set1_epi32(x); }
inline Floats load(const float* p) { return _mm256_loadu_ps(p); }
inline Words load(const int32_t* p) { return _mm256_loadu_si256(reinterpret_cast<const Words*>(p)); }
inline Words load_halves(const uint16_t* p) {
  return _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(p)));
}
inline void store(float* p, Floats a) { _mm256_storeu_ps(p, a); }
inline void store(int32_t* p, Words a) { _mm256_storeu_si256(reinterpret_cast<Words*>(p), a); }

inline Floats add(Floats a, Floats b) { return _mm256_add_ps(a, b); }
inline Floats sub(Floats a, Floats b) { return _mm256_sub_ps(a, b); }
inline Floats mul(Floats a, Floats b) { return _mm256_mul_ps(a, b); }
inline Floats div(Floats a, Floats b) { return _mm256_div_ps(a, b); }
inline Floats mul_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
inline Floats abs(Floats a) { return _mm256_andnot_ps(splat(-0.0f), a); }
inline Floats sqrt(Floats a) { return _mm256_sqrt_ps(a); }
inline Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
inline Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
inline uint32_t greater_lanes(Floats a, Floats b) { return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ)); }
template <int kDistance>
inline Floats swap(Floats a) {
  if constexpr (kDistance == 4) {
    return _mm256_permute2f128_ps(a, a, 1);
  } else {
    return _mm256_permute_ps(a, kDistance == 1 ? 0xB1 : 0x4E);
  }
}
inline float first(Floats a) { return _mm256_cvtss_f32(a); }

inline Floats as_floats(Words a) { return _mm256_castsi256_ps(a); }
inline Words as_words(Floats a) { return _mm256_castps_si256(a); }
inline Floats to_floats(Words a) { return _mm256_cvtepi32_ps(a); }
inline Words round(Floats a) { return _mm256_cvtps_epi32(a); }
template <int kBits>
inline Words shift_left(Words a) {
  return _mm256_slli_epi32(a, kBits);
}
template <int kBits>
inline Words shift_right(Words a) {
  return _mm256_srli_epi32(a, kBits);
}
inline Words add(Words a, Words b) { return _mm256_add_epi32(a, b); }
inline Words max(Words a, Words b) { return _mm256_max_epi32(a, b); }
inline Words bit_xor(Words a, Words b) { return _mm256_xor_si256(a, b); }
inline Words bit_and(Words a, Words b) { return _mm256_and_si256(a, b); }
inline Words bit_or(Words a, Words b) { return _mm256_or_si256(a, b); }

inline void store_narrow(int16_t* p, Words a, Words b) {
  store(reinterpret_cast<int32_t*>(p), _mm256_permute4x64_epi64(_mm256_packs_epi32(a, b), 0xD8));
}
inline void store_narrow(int8_t* p, Words a, Words b, Words c, Words d) {
  const Words bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
  store(reinterpret_cast<int32_t*>(p), _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

inline Words dot_halves(Words a, Words b) { return _mm256_madd_epi16(a, b); }

}  // namespace pagerush::PAGERUSH_TARGET
