// Arithmetic that the kernels share.
//
// Everything under kernels/ lives in its target's namespace and avoids the standard library's templates: the
// linker keeps one copy of each of those, and might keep the one built for a processor that the user lacks.
#pragma once

#include <math.h>
#include <string.h>

#include "../kernels.h"
#include PAGERUSH_SIMD

namespace pagerush::PAGERUSH_TARGET {

#ifdef PAGERUSH_WIDE_DOTS
constexpr bool kWideDots = true;
#else
constexpr bool kWideDots = false;
#endif

#ifdef PAGERUSH_AMX
constexpr bool kAmx = true;
#else
constexpr bool kAmx = false;
#endif

constexpr int kPanel = 2 * kLanes;
constexpr int kStrip = 4;  // panels that a sparse matrix stores as one. Their eight sums keep the multipliers busy.
constexpr int kLine = 64;
constexpr float kLog2e = 1.44269504089f;
constexpr float kRounder = 12582912.0f;  // 1.5 * 2^23. Adding it rounds to an integer, which ends up in the float's low bits.
constexpr float kTiny = 1e-30f;  // the smallest scale, so that a row of zeros divides by something

template <class T>
constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}
// Returns b if either is NaN. To let a NaN reach the logits, pass the value that may hold one as b.
template <class T>
constexpr T larger(T a, T b) {
  return a > b ? a : b;
}
constexpr int ceil_div(int n, int unit) { return (n + unit - 1) / unit; }
constexpr int round_up(int n, int unit) { return ceil_div(n, unit) * unit; }

template <int kValue>
struct Constant {
  static constexpr int value = kValue;
};

// Calls body(Constant<rows>), so that a tile's height is known at compile time.
template <int kRows = kTileRows, class Body>
inline void with_rows(int rows, const Body& body) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return with_rows<kRows - 1>(rows, body);
  }
  body(Constant<kRows>{});
}

// Combines all lanes, and leaves the result in each.
template <int kDistance = kLanes / 2, class Combine>
inline Floats fold_lanes(Floats a, const Combine& combine) {
  a = combine(a, swap<kDistance>(a));
  if constexpr (kDistance > 1) a = fold_lanes<kDistance / 2>(a, combine);
  return a;
}

inline float sum_lanes(Floats a) {
  return first(fold_lanes(a, [](Floats x, Floats y) { return add(x, y); }));
}

inline float max_lanes(Floats a) {
  return first(fold_lanes(a, [](Floats x, Floats y) { return max(x, y); }));
}

inline bool any_greater(Floats a, Floats b) { return greater_lanes(a, b) != 0; }

// 2^x for x up to 127. Exactly 0 from -127 down, and NaN for NaN. The relative error is about 1e-7 if
// kPrecise, and otherwise 1e-4, which is the rounding of the 16-bit integers that it then feeds.
template <bool kPrecise>
inline Floats power_of_two(Floats x) {
  x = max(splat(-127.0f), x);
  const Floats shift = splat(kRounder + 127.0f);  // with the exponent's bias
  const Floats rounded = add(x, shift);
  const Floats fraction = sub(x, sub(rounded, shift));
  Floats series;
  if constexpr (kPrecise) {
    series = mul_add(splat(1.54614447e-4f), fraction, splat(1.34004282e-3f));
    series = mul_add(series, fraction, splat(9.61805668e-3f));
    series = mul_add(series, fraction, splat(5.55032723e-2f));
    series = mul_add(series, fraction, splat(2.40226509e-1f));
    series = mul_add(series, fraction, splat(6.93147207e-1f));
  } else {
    series = mul_add(splat(5.50089e-2f), fraction, splat(2.422110e-1f));
    series = mul_add(series, fraction, splat(6.932829e-1f));
  }
  return mul(mul_add(series, fraction, splat(1.0f)), as_floats(shift_left<23>(as_words(rounded))));
}

// x / (1 + 2^exponent): both SiLU and the tanh form of GELU.
inline Floats logistic_gate(Floats x, Floats exponent) {
  return div(x, add(splat(1.0f), power_of_two<true>(min(splat(126.0f), exponent))));
}

inline Floats silu(Floats x) { return logistic_gate(x, mul(x, splat(-kLog2e))); }

inline Floats gelu_tanh(Floats x) {
  constexpr float kSlope = -2 * 0.7978845608f * kLog2e;
  return logistic_gate(x, mul(x, mul_add(mul(x, x), splat(kSlope * 0.044715f), splat(kSlope))));
}

inline Floats quick_gelu(Floats x) { return logistic_gate(x, mul(x, splat(-1.702f * kLog2e))); }

// The exact form. erfc is formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7.
inline Floats gelu(Floats x) {
  const Floats size = abs(x), t = div(splat(1.0f), mul_add(size, splat(0.3275911f * 0.70710678f), splat(1.0f)));
  Floats series = mul_add(splat(1.061405429f), t, splat(-1.453152027f));
  series = mul_add(series, t, splat(1.421413741f));
  series = mul_add(series, t, splat(-0.284496736f));
  series = mul_add(series, t, splat(0.254829592f));
  const Floats erfc = mul(mul(series, t), power_of_two<true>(mul(mul(x, x), splat(-0.5f * kLog2e))));
  return mul_add(mul(size, splat(-0.5f)), erfc, max(splat(0.0f), x));
}

// Copies `count` float32 or bfloat16 values as float32.
inline void widen(const void* source, Format format, int count, float* out) {
  if (format == Format::kFloat32) {
    memcpy(out, source, count * sizeof(float));
    return;
  }
  const auto* halves = static_cast<const uint16_t*>(source);
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) store(out + i, as_floats(shift_left<16>(load_halves(halves + i))));
  for (; i < count; ++i) {
    const uint32_t bits = uint32_t{halves[i]} << 16;
    memcpy(out + i, &bits, sizeof bits);
  }
}

inline float dot(const float* a, const float* b, int count) {
  Floats sums = splat(0.0f);
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) sums = mul_add(load(a + i), load(b + i), sums);
  float sum = sum_lanes(sums);
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace pagerush::PAGERUSH_TARGET
