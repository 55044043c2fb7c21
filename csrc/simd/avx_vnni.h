// AVX-VNNI: Intel from Alder Lake on, and Zen 5.
#pragma once

#include "x86.h"

#ifdef PAGERUSH_SIMDE  // it knows these instructions by the names that they have in AVX-512
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32
#endif

namespace pagerush::PAGERUSH_TARGET {

constexpr bool kWideDots = true, kSignedWeights = false;

inline Words add_dot_halves(Words sum, Words a, Words b) { return _mm256_dpwssd_avx_epi32(sum, a, b); }
inline Words add_dot_bytes(Words sum, Words a, Words b) { return _mm256_dpbusd_avx_epi32(sum, a, b); }

}  // namespace pagerush::PAGERUSH_TARGET

#include "two_halves.h"
