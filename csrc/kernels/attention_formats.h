// The two number formats of attention. Each packs one or two elements in a 32-bit word, so that both matmuls
// (queries by keys, weights by values) are the same loop: broadcast a word, multiply a vector of words, add.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

struct FloatAttention {
  using Element = float;
  using Word = float;
  struct Panel {
    Floats left, right;
  };
  static constexpr bool kExact = true;

  static Panel read(const float* p) { return {load(p), load(p + kLanes)}; }
  static Panel spread(float x) { return {splat(x), splat(x)}; }
  static Panel accumulate(Panel sum, Panel a, float b) {
    return {mul_add(a.left, splat(b), sum.left), mul_add(a.right, splat(b), sum.right)};
  }
  static Floats widen(Panel sum, int half) { return half ? sum.right : sum.left; }

  // Stores x / step, for a count that is a multiple of kMostLanes, and returns the step.
  static float convert(const float* x, int count, float /*step*/, float* out) {
    memcpy(out, x, count * sizeof(float));
    return 1;
  }
  static float convert_key(const float* x, int count, float* out) { return convert(x, count, 1, out); }
  static float convert_value(const float* x, int count, float* out) { return convert(x, count, 1, out); }
  static float weight_step(float /*peak*/, float /*sum*/) { return 1; }
};

// Every scale is chosen so that the 32-bit sums cannot overflow, which also makes them exact in any order.
struct IntegerAttention {
  using Element = int16_t;
  using Word = int32_t;
  using Panel = PanelWords;
  static constexpr bool kExact = false;
  static constexpr float kValuePeak = 2047;

  static Panel read(const int32_t* p) { return load_panel(p); }
  static Panel spread(int32_t x) { return splat_panel(x); }
  static Panel accumulate(Panel sum, Panel a, int32_t b) { return add_dot_halves(sum, a, b); }
  static Floats widen(Panel sum, int half) { return to_floats(half_of(sum, half)); }

  // Queries and keys are scaled to a Euclidean norm of 32,000, so their dot product is about 2^30 at most.
  static float convert_key(const float* x, int count, int16_t* out) {
    return convert(x, count, sqrtf(dot(x, x, count)) / 32000, out);
  }

  static float convert_value(const float* x, int count, int16_t* out) {
    Floats peak = splat(0.0f), poison = splat(0.0f);
    for (int i = 0; i < count; i += kLanes) {
      peak = max(peak, abs(load(x + i)));
      poison = mul_add(load(x + i), splat(0.0f), poison);  // NaN if any value is not finite
    }
    return convert(x, count, max_lanes(peak) / kValuePeak + sum_lanes(poison), out);
  }

  // Values are below 2^11, so the weights may sum to 2^20. Rounding at most doubles a weight, hence 2^19.
  static float weight_step(float peak, float sum) { return larger(kTiny, larger(peak / 32000, sum / (1 << 19))); }

  static float convert(const float* x, int count, float step, int16_t* out) {
    step = larger(kTiny, step);
    const Floats inverse = splat(1 / step);
    const auto rounded = [&](int i) { return round(mul(load(x + i), inverse)); };
    int i = 0;
    for (; i + kPanel <= count; i += kPanel) store_narrow(out + i, rounded(i), rounded(i + kLanes));
    if (i < count) {
      int16_t twice[kPanel];
      store_narrow(twice, rounded(i), rounded(i));
      memcpy(out + i, twice, sizeof twice / 2);
    }
    return step;
  }
};

}  // namespace pagerush::PAGERUSH_TARGET
