// Arm's int8 matrix instruction, which takes two words of two rows through two columns: Apple silicon from the M2 on,
// and Neoverse from the V1 and the N2 on.
#pragma once

#include "neon_dotprod.h"

#define PAGERUSH_SQUARE_DOTS

namespace pagerush::PAGERUSH_TARGET {

// Multiplies two words of the rows `x` and `y` by `a` and `b`, their two words of weights. Until `unsquare`, each
// register of the sums holds two columns of both rows.
inline void add_square_dots(Words& upper, Words& lower, Words a, Words b, const int32_t* x, const int32_t* y) {
  const int8x16_t rows = as_bytes(vcombine_s32(vld1_s32(x), vld1_s32(y)));
  upper.low = vmmlaq_s32(upper.low, rows, as_bytes(vzip1q_s32(a.low, b.low)));
  lower.low = vmmlaq_s32(lower.low, rows, as_bytes(vzip2q_s32(a.low, b.low)));
  upper.high = vmmlaq_s32(upper.high, rows, as_bytes(vzip1q_s32(a.high, b.high)));
  lower.high = vmmlaq_s32(lower.high, rows, as_bytes(vzip2q_s32(a.high, b.high)));
}

inline void unsquare(Words& upper, Words& lower) {
  const auto exchange = [](int32x4_t& a, int32x4_t& b) {
    const int32x4_t first = vcombine_s32(vget_low_s32(a), vget_low_s32(b));
    b = vcombine_s32(vget_high_s32(a), vget_high_s32(b));
    a = first;
  };
  exchange(upper.low, lower.low);
  exchange(upper.high, lower.high);
}

}  // namespace pagerush::PAGERUSH_TARGET
