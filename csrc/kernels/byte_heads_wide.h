// byte_attention.h's arithmetic where products of bytes are summed in 32 bits.
#pragma once

#include "int8_wide.h"

namespace pagerush::PAGERUSH_TARGET {

// A run is kRun groups of keys. A tile is kRows keys, or kRows of the values' dimensions.
template <int kRun, int kRows>
struct ByteHeads {
  using Key = QuantizedGroup;
  // Softmax weights run to 255. Where the instruction wants signed bytes they are stored less 128.
  static constexpr int kLowered = 128 - kWeightShift;

  // Returns the scale of the query's dot products.
  static float store_query(float* x, int32_t* column) { return quantize_weights(x, 1, column, 0) / kGroup; }

  static void store_key(float* x, Key& key) {
    hadamard(x, x);
    quantize_run(x, 1, &key, 0, nullptr);
  }

  // The quantisation steps of a vector of dimensions, whose keys lie kGroup apart.
  static Floats value_steps(const float* x) {
    Words peak = splat(0);
    for (int key = 0; key < kRun * kGroup; ++key) peak = max(peak, as_words(abs(load(x + key * kGroup))));
    return max(splat(kTiny), mul(as_floats(peak), splat(1 / kBytePeak)));
  }

  // Calls body(row, half, dot products) for a tile of keys.
  template <class Body>
  static void score(const Key* keys, const int32_t* queries, const Body& body) {
    const auto no_fetch = [] {};
    sum_run<kRows>(keys, 0, queries, 0, 1, no_fetch,
                   [&](int row, int half, Floats products) { body(row, half, mul(products, splat(keys[row].scale))); });
  }

  // Rounds 2^(score - top) to weights, for a vector of queries. Gives the powers' sum, and returns the weights' step.
  static Floats round_weights(const float* scores, Floats top, int32_t* weights, Floats& total) {
    constexpr float kPeak = 254.5f;  // which the power's error cannot take past 255
    const BytePower power(top, kPeak);
    Floats sum = splat(0.0f);
    for (int group = 0; group < kRun; ++group, weights += kStoredWords) {
      for (int word = 0; word < kGroupWords; ++word, scores += 4 * kPanel) {
        Floats powers[4];
        Words bytes[4];
        PAGERUSH_UNROLL
        for (int j = 0; j < 4; ++j) {
          powers[j] = power(load(scores + j * kPanel));
          bytes[j] = round(powers[j]);
        }
        sum = add(sum, add(add(powers[0], powers[1]), add(powers[2], powers[3])));
        store(weights + word * kPanel, kLowered ? bit_xor(join_bytes(bytes), splat(int32_t(0x80808080))) : join_bytes(bytes));
      }
    }
    total = mul(sum, splat(1 / kPeak));
    return splat(1 / kPeak);
  }

  // Calls body(row, half, dot products) for a tile of dimensions, whose groups lie kGroup apart.
  template <class Body>
  static void weigh(const QuantizedGroup* values, const int32_t* weights, const Body& body) {
    const auto no_fetch = [] {};
    sum_run<kRows>(values, kGroup, weights, kStoredWords, kRun, no_fetch, body);
  }
};

}  // namespace pagerush::PAGERUSH_TARGET
