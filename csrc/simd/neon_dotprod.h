// Arm NEON with dot products: Apple silicon, Neoverse, and Cortex-A from the A55 on. A vector is two registers.
// portable.h says what each operation means.
#pragma once

#include <arm_neon.h>

#include <cstdint>

#define PAGERUSH_UNROLL _Pragma("GCC unroll 32")
#define PAGERUSH_NO_UNROLL _Pragma("GCC unroll 1")
#define PAGERUSH_WIDE_DOTS

namespace pagerush::PAGERUSH_TARGET {

constexpr int kLanes = 8;
constexpr int kTileRows = 6;  // its sums take 24 of the 32 registers
constexpr bool kSignedWeights = true;

struct Floats {
  float32x4_t low, high;
};
struct Words {
  int32x4_t low, high;
};

inline Floats splat(float x) { return {vdupq_n_f32(x), vdupq_n_f32(x)}; }
inline Words splat(int32_t x) { return {vdupq_n_s32(x), vdupq_n_s32(x)}; }
inline Floats load(const float* p) { return {vld1q_f32(p), vld1q_f32(p + 4)}; }
inline Words load(const int32_t* p) { return {vld1q_s32(p), vld1q_s32(p + 4)}; }
inline Words load_halves(const uint16_t* p) {
  return {vreinterpretq_s32_u32(vmovl_u16(vld1_u16(p))), vreinterpretq_s32_u32(vmovl_u16(vld1_u16(p + 4)))};
}
inline void store(float* p, Floats a) {
  vst1q_f32(p, a.low);
  vst1q_f32(p + 4, a.high);
}
inline void store(int32_t* p, Words a) {
  vst1q_s32(p, a.low);
  vst1q_s32(p + 4, a.high);
}

inline Floats add(Floats a, Floats b) { return {vaddq_f32(a.low, b.low), vaddq_f32(a.high, b.high)}; }
inline Floats sub(Floats a, Floats b) { return {vsubq_f32(a.low, b.low), vsubq_f32(a.high, b.high)}; }
inline Floats mul(Floats a, Floats b) { return {vmulq_f32(a.low, b.low), vmulq_f32(a.high, b.high)}; }
inline Floats div(Floats a, Floats b) { return {vdivq_f32(a.low, b.low), vdivq_f32(a.high, b.high)}; }
inline Floats mul_add(Floats a, Floats b, Floats c) {
  return {vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}
inline Floats abs(Floats a) { return {vabsq_f32(a.low), vabsq_f32(a.high)}; }
inline Floats sqrt(Floats a) { return {vsqrtq_f32(a.low), vsqrtq_f32(a.high)}; }
// Arm's own maximum and minimum treat a NaN differently from portable.h's.
inline Floats max(Floats a, Floats b) {
  return {vbslq_f32(vcgtq_f32(a.low, b.low), a.low, b.low), vbslq_f32(vcgtq_f32(a.high, b.high), a.high, b.high)};
}
inline Floats min(Floats a, Floats b) {
  return {vbslq_f32(vcltq_f32(a.low, b.low), a.low, b.low), vbslq_f32(vcltq_f32(a.high, b.high), a.high, b.high)};
}
inline uint32_t greater_lanes(Floats a, Floats b) {
  const uint32x4_t low = {1, 2, 4, 8}, high = {16, 32, 64, 128};
  return vaddvq_u32(vorrq_u32(vandq_u32(vcgtq_f32(a.low, b.low), low), vandq_u32(vcgtq_f32(a.high, b.high), high)));
}
template <int kDistance>
inline Floats swap(Floats a) {
  if constexpr (kDistance == 4) return {a.high, a.low};
  if constexpr (kDistance == 2) return {vextq_f32(a.low, a.low, 2), vextq_f32(a.high, a.high, 2)};
  return {vrev64q_f32(a.low), vrev64q_f32(a.high)};
}
inline float first(Floats a) { return vgetq_lane_f32(a.low, 0); }

inline Floats as_floats(Words a) { return {vreinterpretq_f32_s32(a.low), vreinterpretq_f32_s32(a.high)}; }
inline Words as_words(Floats a) { return {vreinterpretq_s32_f32(a.low), vreinterpretq_s32_f32(a.high)}; }
inline Floats to_floats(Words a) { return {vcvtq_f32_s32(a.low), vcvtq_f32_s32(a.high)}; }
inline Words round(Floats a) { return {vcvtnq_s32_f32(a.low), vcvtnq_s32_f32(a.high)}; }
template <int kBits>
inline Words shift_left(Words a) {
  return {vshlq_n_s32(a.low, kBits), vshlq_n_s32(a.high, kBits)};
}
template <int kBits>
inline Words shift_right(Words a) {
  const auto shifted = [](int32x4_t x) { return vreinterpretq_s32_u32(vshrq_n_u32(vreinterpretq_u32_s32(x), kBits)); };
  return {shifted(a.low), shifted(a.high)};
}
inline Words add(Words a, Words b) {
  const auto wrapped = [](int32x4_t x, int32x4_t y) {
    return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(x), vreinterpretq_u32_s32(y)));
  };
  return {wrapped(a.low, b.low), wrapped(a.high, b.high)};
}
inline Words max(Words a, Words b) { return {vmaxq_s32(a.low, b.low), vmaxq_s32(a.high, b.high)}; }
inline Words bit_xor(Words a, Words b) { return {veorq_s32(a.low, b.low), veorq_s32(a.high, b.high)}; }
inline Words bit_and(Words a, Words b) { return {vandq_s32(a.low, b.low), vandq_s32(a.high, b.high)}; }
inline Words bit_or(Words a, Words b) { return {vorrq_s32(a.low, b.low), vorrq_s32(a.high, b.high)}; }

inline int16x8_t low_halves(Words a) { return vuzp1q_s16(vreinterpretq_s16_s32(a.low), vreinterpretq_s16_s32(a.high)); }
inline int16x8_t high_halves(Words a) { return vuzp2q_s16(vreinterpretq_s16_s32(a.low), vreinterpretq_s16_s32(a.high)); }
inline int8x16_t as_bytes(int32x4_t a) { return vreinterpretq_s8_s32(a); }

inline void store_narrow(int16_t* p, Words a, Words b) {
  vst1q_s16(p, low_halves(a));
  vst1q_s16(p + kLanes, low_halves(b));
}
inline void store_narrow(int8_t* p, Words a, Words b, Words c, Words d) {
  vst1q_s8(p, vcombine_s8(vmovn_s16(low_halves(a)), vmovn_s16(low_halves(b))));
  vst1q_s8(p + 2 * kLanes, vcombine_s8(vmovn_s16(low_halves(c)), vmovn_s16(low_halves(d))));
}

// A tile uses each operand several times, so parting their halves costs little.
inline Words add_dot_halves(Words sum, Words a, Words b) {
  const auto add_products = [](Words to, int16x8_t x, int16x8_t y) -> Words {
    return {vmlal_s16(to.low, vget_low_s16(x), vget_low_s16(y)), vmlal_high_s16(to.high, x, y)};
  };
  return add_products(add_products(sum, low_halves(a), low_halves(b)), high_halves(a), high_halves(b));
}
inline Words add_dot_bytes(Words sum, Words a, Words b) {
  return {vdotq_s32(sum.low, as_bytes(a.low), as_bytes(b.low)), vdotq_s32(sum.high, as_bytes(a.high), as_bytes(b.high))};
}

inline void prefetch(const void* p) { __builtin_prefetch(p); }
inline void prefetch_to_l2(const void* p) { __builtin_prefetch(p, 0, 2); }

}  // namespace pagerush::PAGERUSH_TARGET

#include "panel_dots.h"
