// byte_attention.h's arithmetic where products of bytes are summed in 16 bits. byte_heads_wide.h says what each function does.
//
// Softmax weights are never negative, so they are the instruction's unsigned operand as they stand. Each strand of them is
// scaled to the length that int8_narrow.h allows, and so has a step of its own.
#pragma once

#include "int8_narrow.h"

namespace pagerush::PAGERUSH_TARGET {

template <int kRun, int kRows>
struct ByteHeads {
  using Tiles = HalvedInt8Tiles;
  using Key = Tiles::Group;
  static constexpr int kLowered = 0;

  static float store_query(float* x, int32_t* column) {
    float steps[kLanes];
    return quantize_column(x, one_group(), column, steps);
  }

  static void store_key(float* x, Key& key) { Tiles::prepare(x, one_group(), &key); }

  static Floats value_steps(const float* x) {
    Floats peak = splat(0.0f), longest = splat(0.0f), poison = splat(0.0f);
    for (int group = 0; group < kRun; ++group) {
      Floats squares[2] = {splat(0.0f), splat(0.0f)};
      for (int word = 0; word < kGroupWords; ++word) {
        PAGERUSH_UNROLL
        for (int j = 0; j < 4; ++j, x += kGroup) {
          peak = max(peak, abs(load(x)));
          squares[j / 2] = mul_add(load(x), load(x), squares[j / 2]);
        }
      }
      longest = max(longest, max(squares[0], squares[1]));
      poison = mul_add(add(squares[0], squares[1]), splat(0.0f), poison);  // NaN if any value is not finite
    }
    const Floats by_length = mul(sqrt(longest), splat(1 / (activation_length(1) - rounding_length(1))));
    return add(max(max(splat(kTiny), mul(peak, splat(1 / kBytePeak))), by_length), poison);
  }

  template <class Body>
  static void score(const Key* keys, const int32_t* queries, const Body& body) {
    Floats firsts[kRows][2];
    Tiles::template sum_group<kRows>(keys, opaque(queries), [&](int row, int half, int part, Floats products) {
      const Floats scale = splat(keys[row].scales[part]);
      if (part) return body(row, half, mul_add(products, scale, firsts[row][half]));
      firsts[row][half] = mul(products, scale);
    });
  }

  static Floats round_weights(float* scores, Floats top, int32_t* weights, Floats& total) {
    // No power is above 1.002, so no strand is longer than 5.67. Its multiple then keeps a run's sum within 32 bits.
    constexpr float kMostMultiple = 32000 / kRun, kUnit = 5.67f / kMostMultiple;
    constexpr float kLength = weight_length(1) - rounding_length(1);
    const BytePower power(top, 1);
    total = splat(0.0f);
    for (int group = 0; group < kRun; ++group, scores += kGroup * kPanel, weights += kStoredWords) {
      Floats squares[2] = {splat(0.0f), splat(0.0f)};
      for (int key = 0; key < kGroup; key += 4) {
        Floats powers[4];
        PAGERUSH_UNROLL
        for (int j = 0; j < 4; ++j) {
          float* score = scores + (key + j) * kPanel;
          store(score, powers[j] = power(load(score)));
          squares[j / 2] = mul_add(powers[j], powers[j], squares[j / 2]);
        }
        total = add(total, add(add(powers[0], powers[1]), add(powers[2], powers[3])));
      }
      Words multiples[2];
      Floats inverses[2];
      for (int strand = 0; strand < 2; ++strand) {
        // Adding one before rounding keeps the step from shrinking below its bound.
        multiples[strand] = round(mul_add(sqrt(squares[strand]), splat(1 / kUnit), splat(1.0f)));
        inverses[strand] = div(splat(kLength / kUnit), to_floats(multiples[strand]));
      }
      for (int word = 0; word < kGroupWords; ++word) {
        Words bytes[4];
        PAGERUSH_UNROLL
        for (int j = 0; j < 4; ++j) bytes[j] = round(mul(load(scores + (4 * word + j) * kPanel), inverses[j / 2]));
        store(weights + word * kPanel, join_bytes(bytes));
      }
      store(weights + kGroupWords * kPanel, bit_or(multiples[0], shift_left<16>(multiples[1])));
    }
    return splat(kUnit / kLength);
  }

  template <class Body>
  static void weigh(const QuantizedGroup* values, const int32_t* weights, const Body& body) {
    Words totals[kRows][2];
    weights = opaque(weights);
    PAGERUSH_UNROLL
    for (int group = 0; group < kRun; ++group) {
      PanelWords sums[kRows];
      PAGERUSH_UNROLL
      for (int row = 0; row < kRows; ++row) sums[row] = splat_panel(0);
      sum_part<kRows, 1>(sums, values + group * kGroup, 0, weights + group * kStoredWords, [&](int row, int half, Words products) {
        totals[row][half] = group ? add(totals[row][half], products) : products;
        if (group == kRun - 1) body(row, half, to_floats(totals[row][half]));
      });
    }
  }

 private:
  static Matrix one_group() {
    Matrix matrix{};
    matrix.passes = matrix.groups = 1;
    matrix.parts = 2;
    return matrix;
  }
};

}  // namespace pagerush::PAGERUSH_TARGET
