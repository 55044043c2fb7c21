// AVX-VNNI: Intel from Alder Lake on, and Zen 5.
#pragma once

#include "x86_256.h"

#define PAGERUSH_WIDE_DOTS

namespace pagerush::PAGERUSH_TARGET {

inline Words add_dot_halves(Words sum, Words a, Words b) { return _mm256_dpwssd_avx_epi32(sum, a, b); }
inline Words add_dot_bytes(Words sum, Words a, Words b) { return _mm256_dpbusd_avx_epi32(sum, a, b); }

}  // namespace pagerush::PAGERUSH_TARGET

#include "panel_dots.h"
