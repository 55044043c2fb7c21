// int8 dot products.
//
// Weights are stored plus 128, where the instruction wants one unsigned operand. A sum then starts at -128 times the
// sum of its activations.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr int kGroupWords = kGroup / 4, kGroupVectors = kGroup / kLanes;
constexpr int kStoredWords = (kGroupWords + 1) * kPanel;  // of a panel's group
constexpr float kBytePeak = 127;
constexpr int kWeightShift = kSignedWeights ? 0 : 128;
constexpr int32_t kWeightShifts = int32_t(0x01010101u * kWeightShift);  // for each byte of a word

struct QuantizedGroup {
  int32_t words[kGroupWords];
  int32_t start;  // of the sums
  float scale;
};

// Four values from 0 to 255 as the bytes of a word.
inline Words join_bytes(const Words (&bytes)[4]) {
  return bit_or(bit_or(bytes[0], shift_left<8>(bytes[1])), bit_or(shift_left<16>(bytes[2]), shift_left<24>(bytes[3])));
}

// peak * 2^(x - top) within 0.2%, for softmax weights that are rounded to bytes. It is power_of_two with a shorter
// series, and with `top` and `peak` folded into its constants.
class BytePower {
  static constexpr float kLeast = -60;  // so that no power's square is subnormal, which is slow on some processors

 public:
  BytePower(Floats top, float peak) {
    const Floats whole = sub(add(top, splat(kRounder)), splat(kRounder));
    least_ = add(whole, splat(kLeast));
    shift_ = sub(splat(kRounder + 127.0f), whole);
    constant_ = mul(splat(peak), power_of_two<true>(sub(whole, top)));
    linear_ = mul(constant_, splat(0.702944f));
    square_ = mul(constant_, splat(0.239863f));
  }

  Floats operator()(Floats x) const {
    x = max(least_, x);
    const Floats rounded = add(x, shift_), fraction = sub(x, sub(rounded, shift_));
    return mul(mul_add(mul_add(square_, fraction, linear_), fraction, constant_), as_floats(shift_left<23>(as_words(rounded))));
  }

 private:
  Floats least_, shift_, constant_, linear_, square_;
};

// Adds the products of kWords words of each input, from `first` on, and as many rows of weights.
// Until `in_rows`, the sums are in an order of the target's own, so they must all start equal.
template <int kWords, int kRows, class Group>
inline void add_products(PanelWords (&sums)[kRows], const Group* inputs, int first, const int32_t* weights) {
#ifdef PAGERUSH_SQUARE_DOTS
  constexpr int kPaired = kRows / 2 * 2;
  PAGERUSH_UNROLL
  for (int word = 0; word < kWords; word += 2) {
    const PanelWords a = load_panel(weights + word * kPanel), b = load_panel(weights + (word + 1) * kPanel);
    PAGERUSH_UNROLL
    for (int row = 0; row < kPaired; row += 2) {
      const int32_t *x = inputs[row].words + first + word, *y = inputs[row + 1].words + first + word;
      add_square_dots(sums[row].left, sums[row + 1].left, a.left, b.left, x, y);
      add_square_dots(sums[row].right, sums[row + 1].right, a.right, b.right, x, y);
    }
  }
#else
  constexpr int kPaired = 0;
#endif
  PAGERUSH_UNROLL
  for (int word = 0; word < kWords; ++word, weights += kPanel) {
    const PanelWords line = load_panel(weights);
    PAGERUSH_UNROLL
    for (int row = kPaired; row < kRows; ++row) {
      sums[row] = add_dot_bytes(sums[row], line, inputs[row].words[first + word]);
    }
  }
}

template <int kRows>
inline void in_rows([[maybe_unused]] PanelWords (&sums)[kRows]) {
#ifdef PAGERUSH_SQUARE_DOTS
  PAGERUSH_UNROLL
  for (int row = 0; row + 1 < kRows; row += 2) {
    unsquare(sums[row].left, sums[row + 1].left);
    unsquare(sums[row].right, sums[row + 1].right);
  }
#endif
}

}  // namespace pagerush::PAGERUSH_TARGET
