// Int8 weights and activations whose products can be summed in 16 bits.
//
// AVX2 multiplies bytes twice as fast as 16-bit integers, but leaves 16-bit sums, and widening each one gives the
// gain back. So we widen once per group of 64. Each 16-bit lane then sums a strand of 32 products: inputs 0, 1, 4,
// 5, ... of the group in one lane, and 2, 3, 6, 7, ... in the other. By Cauchy-Schwarz that sum is at most the
// product of the two strands' lengths (Euclidean norms). Scales are chosen to bound those, so no input can overflow.
// A lane may wrap around on the way to its true sum.
#pragma once

#include "byte_dots.h"
#include "tile.h"

namespace pagerush::PAGERUSH_TARGET {

static_assert(kLanes == 8);

constexpr float kRoundingLength = 2.84f;  // rounding 32 values moves them by at most sqrt(32) / 2

// The two lengths must multiply to at most 32,767. With one pass, weights and activations share that evenly. A second
// pass makes the activations nearly exact, so the weights then get enough length to use all of their 8 bits.
constexpr float weight_length(int passes) { return passes == 1 ? 181.0f : 400.0f; }
constexpr float activation_length(int passes) { return 32767.0f / weight_length(passes); }

// Packs the starting values of the two strands' sums into one word.
inline int32_t strand_starts(int32_t first, int32_t second) {
  return static_cast<int32_t>((uint32_t(first) & 0xFFFF) + (uint32_t(second) << 16));
}

// Sums, or takes the maximum, within each strand. Lanes 0, 1, 4 and 5 get the first strand's result.
inline Floats sum_strands(Floats a) {
  a = add(a, swap<4>(a));
  return add(a, swap<1>(a));
}
inline Floats max_strands(Floats a) {
  a = max(a, swap<4>(a));
  return max(a, swap<1>(a));
}

// The smallest quantisation step for each strand that keeps its length and its values in range. kPairs also keeps
// the sum of each two neighbours in range, since the multiply-add instruction saturates there.
template <bool kPairs>
inline Floats strand_steps(const float* x, float length) {
  Floats squares = splat(0.0f), peak = splat(0.0f);
  for (int v = 0; v < kGroupVectors; ++v) {
    const Floats values = load(x + v * kLanes);
    squares = mul_add(values, values, squares);
    peak = max(peak, abs(values));
    if constexpr (kPairs) peak = max(peak, abs(add(values, swap<1>(values))));
  }
  const Floats by_peak = max(splat(kTiny), mul(max_strands(peak), splat(1 / 127.0f)));
  return max(by_peak, mul(sqrt(sum_strands(squares)), splat(1 / (length - kRoundingLength))));
}

inline void round_group(const float* x, Floats steps, Words (&qvalues)[kGroupVectors], int32_t* words) {
  const Floats inverse = div(splat(1.0f), steps);
  for (int v = 0; v < kGroupVectors; ++v) qvalues[v] = round(mul(load(x + v * kLanes), inverse));
  auto* bytes = reinterpret_cast<int8_t*>(words);
  store_narrow(bytes, qvalues[0], qvalues[1], qvalues[2], qvalues[3]);
  store_narrow(bytes + 4 * kLanes, qvalues[4], qvalues[5], qvalues[6], qvalues[7]);
}

// Quantises one group of activations. If `remainder` is not null, it receives what rounding left over.
// Overlapping the rounding of several groups gains under 1% on Zen 3.
inline void quantize_activations(const float* x, float length, QuantizedGroup& out, float* remainder) {
  const Floats both = strand_steps<true>(x, length);
  const Floats step = max(both, swap<2>(both));
  // Where one strand is NaN, max gives it to the other's lanes only. The sum carries it into the scale.
  out.scale = first(mul_add(both, splat(0.0f), step));
  Words qvalues[kGroupVectors];
  round_group(x, step, qvalues, out.words);

  Floats sums = splat(0.0f);
  for (int v = 0; v < kGroupVectors; ++v) {
    const Floats q = to_floats(qvalues[v]);
    sums = add(sums, q);
    if (remainder) store(remainder + v * kLanes, sub(load(x + v * kLanes), mul(q, step)));
  }
  int32_t starts[kLanes];
  store(starts, round(mul(sum_strands(sums), splat(float(-kWeightShift)))));
  out.start = strand_starts(starts[0], starts[2]);
}

// Quantises one column into its place in a panel, and returns its scale. Each strand's step is a 16-bit multiple
// of that scale, which the widening multiplication applies at no cost. `steps` is room for a vector per group.
inline float quantize_column(const float* weights, const Matrix& matrix, int32_t* column, float* steps) {
  Floats largest = splat(0.0f), poison = splat(0.0f);
  for (int group = 0; group < matrix.groups; ++group) {
    const Floats step = strand_steps<false>(weights + group * kGroup, weight_length(matrix.passes));
    store(steps + group * kLanes, step);
    largest = max(largest, step);
    poison = mul_add(step, splat(0.0f), poison);  // NaN if any weight is not finite
  }
  const float scale = max_lanes(largest) / 32000 + sum_lanes(poison);

  for (int group = 0; group < matrix.groups; ++group, column += (kGroupWords + 1) * kPanel) {
    // Adding one before rounding keeps the step from shrinking below its bound.
    const Words multiples = round(add(div(load(steps + group * kLanes), splat(scale)), splat(1.0f)));
    Words qvalues[kGroupVectors];
    int32_t words[kGroupWords], lanes[kLanes];
    round_group(weights + group * kGroup, mul(to_floats(multiples), splat(scale)), qvalues, words);
    for (int word = 0; word < kGroupWords; ++word) column[word * kPanel] = words[word] ^ kWeightShifts;
    store(lanes, multiples);
    column[kGroupWords * kPanel] = static_cast<int32_t>((uint32_t(lanes[0]) & 0xFFFF) | uint32_t(lanes[2]) << 16);
  }
  return scale;
}

struct Int8Tiles {
  using Ahead = Lookahead;
  using Group = QuantizedGroup;

  // With two passes, the rounding error of the first is quantised too, and multiplied as an extra row of the tile.
  static void prepare(const float* x, const Matrix& matrix, Group* out) {
    if (matrix.passes == 1) {
      quantize_activations(x, activation_length(1), out[0], nullptr);
    } else {
      float remainder[kGroup];
      quantize_activations(x, activation_length(2), out[0], remainder);
      quantize_activations(remainder, activation_length(2), out[1], nullptr);
    }
  }

  template <int kRows>
  static void multiply(const Group* inputs, const std::byte* panel, int groups, const Matrix&, Lookahead& ahead,
                       TileSums& out) {
    const auto* weights = reinterpret_cast<const int32_t*>(panel);
    for (; groups > 0; --groups, inputs += kTileRows) {
      ahead.advance();
      const int32_t* multiples = weights + kGroupWords * kPanel;
      PanelWords sums[kRows];
      PAGERUSH_UNROLL
      for (int row = 0; row < kRows; ++row) sums[row] = splat_panel(inputs[row].start);
      add_products<kGroupWords>(sums, inputs, 0, weights);
      // Scaling one group's sums among the next group's multiplications takes assembly, and gains only 3% of this loop.
      PAGERUSH_UNROLL
      for (int row = 0; row < kRows; ++row) {
        PAGERUSH_UNROLL
        for (int half = 0; half < 2; ++half) {
          const Floats wide = to_floats(dot_halves(half_of(sums[row], half), load(multiples + half * kLanes)));
          float* total = out[row] + half * kLanes;
          store(total, mul_add(wide, splat(inputs[row].scale), load(total)));
        }
      }
      weights = multiples + kPanel;
    }
  }
};

// For affine_tiles.h: a word of sums times a factor, and a word of sums as one number.
inline int32_t scaled_start(uint32_t sums, uint32_t factor) { return strand_starts(sums * factor, (sums >> 16) * factor); }
inline Words whole_sums(Words strands) { return dot_halves(strands, splat(0x00010001)); }

}  // namespace pagerush::PAGERUSH_TARGET
