// AVX-512 VNNI: Intel from Cascade Lake on, and Zen 4. The integer products take a whole panel at a time.
// Floats stay eight to a vector, so that they are summed in the order of every other target.
#pragma once

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ == 12  // it warns about its own intrinsics
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include "x86.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr bool kWideDots = true, kSignedWeights = false;

struct PanelWords {
  __m512i all;
};

inline PanelWords load_panel(const int32_t* p) { return {_mm512_loadu_si512(p)}; }
inline PanelWords splat_panel(int32_t x) { return {_mm512_set1_epi32(x)}; }
inline Words half_of(PanelWords a, int half) {
  return half ? _mm512_extracti64x4_epi64(a.all, 1) : _mm512_castsi512_si256(a.all);
}
inline PanelWords to_high_halves(PanelWords a) { return {_mm512_slli_epi32(a.all, 16)}; }
inline PanelWords add_dot_halves(PanelWords sum, PanelWords a, int32_t b) {
  return {_mm512_dpwssd_epi32(sum.all, a.all, _mm512_set1_epi32(b))};
}
inline PanelWords add_dot_bytes(PanelWords sum, PanelWords a, int32_t b) {
  return {_mm512_dpbusd_epi32(sum.all, a.all, _mm512_set1_epi32(b))};
}

}  // namespace pagerush::PAGERUSH_TARGET
