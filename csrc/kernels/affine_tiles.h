// The GEMM microkernel for a checkpoint's own quantised weights, scale * q + bias, which it leaves unchanged.
//
// The values q are centred on zero. Where a strand's products are summed in 16 bits, as in int8_narrow.h,
// a strand of them is at most 2^(bits - 1) * sqrt(32) long, and the activations get the length that is left.
//
// A panel's group is [word][column], and then a row of scales and a row of biases for each part. At 4 bits a word
// holds two words of values, in the low and high halves of its bytes. At 6 bits three words hold four: the fourth
// is spread over their bytes' top two bits.
#pragma once

#include "affine_pack.h"
#include "int8.h"

namespace pagerush::PAGERUSH_TARGET {

template <int kParts>
struct AffineTiles {
  using Ahead = Lookahead;
  static constexpr int kPartWords = kGroupWords / kParts;

  struct Group {
    int32_t words[kGroupWords];
    int32_t starts[kParts];
    float scale;
    float sums[kParts];  // of the activations, for the biases; zero in the later passes
  };

  static void prepare(const float* x, const Matrix& matrix, Group* out) {
    const int middle = 1 << (matrix.bits - 1);
    const float length = 32767 / (5.66f * middle);
    float remainder[kGroup];
    for (int pass = 0; pass < matrix.passes; ++pass) {
      QuantizedGroup rounded;
      quantize_activations(pass ? remainder : x, length, rounded, remainder);
      memcpy(out[pass].words, rounded.words, sizeof rounded.words);
      out[pass].scale = rounded.scale;
      for (int part = 0; part < kParts; ++part) {
        PanelWords strands = splat_panel(0);
        for (int word = part * kPartWords; word < (part + 1) * kPartWords; ++word) {
          strands = add_dot_bytes(strands, splat_panel(0x01010101), rounded.words[word]);
        }
        int32_t lanes[kLanes];
        store(lanes, half_of(strands, 0));
        const uint32_t both = lanes[0], factor = stores_signed(matrix.bits) ? 0 : -middle;
        out[pass].starts[part] = scaled_start(both, factor);
        Floats sum = splat(0.0f);
        for (int i = part * kGroup / kParts; i < (part + 1) * kGroup / kParts; i += kLanes) sum = add(sum, load(x + i));
        out[pass].sums[part] = pass ? 0 : sum_lanes(sum);
      }
    }
  }

  template <int kRows>
  static void multiply(const Group* inputs, const std::byte* panel, int groups, const Matrix& matrix, Lookahead& ahead,
                       TileSums& out) {
    const int bits = matrix.bits;
    const auto* stored = reinterpret_cast<const int32_t*>(panel);
    alignas(kLine) int32_t unpacked[kGroupWords * kPanel];
    for (; groups > 0; --groups, inputs += kTileRows) {
      ahead.advance();
      const int32_t* qvalues = bits == 8 ? stored : bits == 6 ? unpack6(stored, unpacked) : unpack4(stored, unpacked);
      stored += kGroupWords * kPanel / 8 * bits;
      PAGERUSH_UNROLL
      for (int part = 0; part < kParts; ++part, stored += 2 * kPanel) {
        PanelWords sums[kRows];
        PAGERUSH_UNROLL
        for (int row = 0; row < kRows; ++row) sums[row] = splat_panel(kSignedWeights ? 0 : inputs[row].starts[part]);
        add_products<kPartWords>(sums, inputs, part * kPartWords, qvalues + part * kPartWords * kPanel);
        in_rows(sums);
        PAGERUSH_UNROLL
        for (int row = 0; row < kRows; ++row) {
          PAGERUSH_UNROLL
          for (int half = 0; half < 2; ++half) {
            const Floats scales = as_floats(load(stored + half * kLanes));
            const Floats biases = as_floats(load(stored + kPanel + half * kLanes));
            const Words own = half_of(sums[row], half);
            const Words whole = whole_sums(kSignedWeights ? add(own, splat(inputs[row].starts[part])) : own);
            const Floats products = mul(to_floats(whole), scales);
            float* total = out[row] + half * kLanes;
            const Floats shifted = mul_add(biases, splat(inputs[row].sums[part]), load(total));
            store(total, mul_add(products, splat(inputs[row].scale), shifted));
          }
        }
      }
    }
  }

 private:
  static const int32_t* unpack4(const int32_t* stored, int32_t* out) {
    const Words low = splat(0x0F0F0F0F);
    PAGERUSH_UNROLL
    for (int i = 0; i < kGroupWords; ++i) {
      const Words both = load(stored + i * kLanes);
      int32_t* first = out + i / 2 * 2 * kPanel + i % 2 * kLanes;
      store(first, bit_and(both, low));
      store(first + kPanel, bit_and(shift_right<4>(both), low));
    }
    return out;
  }

  static const int32_t* unpack6(const int32_t* stored, int32_t* out) {
    const Words low = splat(0x3F3F3F3F), high = splat(int32_t(0xC0C0C0C0));
    PAGERUSH_UNROLL
    for (int i = 0; i < kGroupWords / 2; ++i) {
      const int32_t* three = stored + i / 2 * 3 * kPanel + i % 2 * kLanes;
      int32_t* four = out + i / 2 * 4 * kPanel + i % 2 * kLanes;
      const Words a = load(three), b = load(three + kPanel), c = load(three + 2 * kPanel);
      store(four, bit_and(a, low));
      store(four + kPanel, bit_and(b, low));
      store(four + 2 * kPanel, bit_and(c, low));
      const Words first_two = bit_or(shift_right<6>(bit_and(a, high)), shift_right<4>(bit_and(b, high)));
      store(four + 3 * kPanel, bit_or(first_two, shift_right<2>(bit_and(c, high))));
    }
    return out;
  }
};

}  // namespace pagerush::PAGERUSH_TARGET
