// AVX2, whose products of bytes leave 16-bit sums.
#pragma once

#include "x86.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr bool kWideDots = false, kSignedWeights = false;

#ifdef __GNUC__
// Left to itself, GCC regroups a chain of integer additions, or copies each sum to another register.
inline Words add_dot_halves(Words sum, Words a, Words b) {
  asm("vpaddd %1, %0, %0" : "+x"(sum) : "x"(dot_halves(a, b)));
  return sum;
}
inline Words add_dot_bytes(Words sum, Words a, Words b) {
  asm("vpaddw %1, %0, %0" : "+x"(sum) : "x"(_mm256_maddubs_epi16(a, b)));
  return sum;
}
#else
inline Words add_dot_halves(Words sum, Words a, Words b) { return _mm256_add_epi32(sum, dot_halves(a, b)); }
inline Words add_dot_bytes(Words sum, Words a, Words b) { return _mm256_add_epi16(sum, _mm256_maddubs_epi16(a, b)); }
#endif

}  // namespace pagerush::PAGERUSH_TARGET

#include "two_halves.h"
