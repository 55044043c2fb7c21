// What all the x86-64 targets share.
#pragma once

#ifdef PAGERUSH_SIMDE
#include "simde.h"
#else
#include <immintrin.h>
#endif

#include <cstdint>

#ifdef __GNUC__
#define PAGERUSH_UNROLL _Pragma("GCC unroll 32")
#define PAGERUSH_NO_UNROLL _Pragma("GCC unroll 1")
#else
#define PAGERUSH_UNROLL
#define PAGERUSH_NO_UNROLL
#endif

namespace pagerush::PAGERUSH_TARGET {

constexpr bool kSignedWeights = false;

inline void prefetch(const void* p) { _mm_prefetch(static_cast<const char*>(p), _MM_HINT_T0); }
inline void prefetch_to_l2(const void* p) { _mm_prefetch(static_cast<const char*>(p), _MM_HINT_T1); }

}  // namespace pagerush::PAGERUSH_TARGET
