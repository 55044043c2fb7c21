// AVX-VNNI: Intel from Alder Lake on, and Zen 5.
#pragma once

#include "x86.h"
#include "two_halves.h"

#ifdef PAGERUSH_SIMDE  // it knows these instructions by the names that they have in AVX-512
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32
#endif

namespace pagerush::PAGERUSH_TARGET {

constexpr bool kWideDots = true, kSignedWeights = false;

inline PanelWords add_dot_halves(PanelWords sum, PanelWords a, int32_t b) {
  return {_mm256_dpwssd_avx_epi32(sum.left, a.left, splat(b)), _mm256_dpwssd_avx_epi32(sum.right, a.right, splat(b))};
}
inline PanelWords add_dot_bytes(PanelWords sum, PanelWords a, int32_t b) {
  return {_mm256_dpbusd_avx_epi32(sum.left, a.left, splat(b)), _mm256_dpbusd_avx_epi32(sum.right, a.right, splat(b))};
}

}  // namespace pagerush::PAGERUSH_TARGET
