// SIMDe stands in for instructions that the processor lacks, for tests/kernels. This adds what its version 0.7 lacks.
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

// It knows these instructions by the names that they have in AVX-512.
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32

namespace pagerush::PAGERUSH_TARGET {

// Makes a register of 512 bits from the two halves of another, whatever its size.
template <class To, class Half, class From, class Convert>
inline To by_halves(From from, const Convert& convert) {
  Half in[2];
  __builtin_memcpy(in, &from, sizeof in);
  const decltype(convert(in[0])) out[] = {convert(in[0]), convert(in[1])};
  To to;
  __builtin_memcpy(&to, out, sizeof to);
  return to;
}

}  // namespace pagerush::PAGERUSH_TARGET

#ifndef _mm512_cvtepu16_epi32
#define _mm512_cvtepu16_epi32(a) by_halves<__m512i, __m128i>(a, [](__m128i x) { return _mm256_cvtepu16_epi32(x); })
#endif
#ifndef _mm512_cvtps_epi32
#define _mm512_cvtps_epi32(a) by_halves<__m512i, __m256>(a, [](__m256 x) { return _mm256_cvtps_epi32(x); })
#endif
#ifndef _mm512_cvtepi32_ps
#define _mm512_cvtepi32_ps(a) by_halves<__m512, __m256i>(a, [](__m256i x) { return _mm256_cvtepi32_ps(x); })
#endif
#undef _mm512_shuffle_f32x4
#define _mm512_shuffle_f32x4 simde_mm512_shuffle_f32x4
