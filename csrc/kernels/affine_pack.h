// Rearranges a checkpoint's quantised weights into the panels that affine_tiles.h reads.
#pragma once

#include "byte_dots.h"

namespace pagerush::PAGERUSH_TARGET {

// Unpacks `count` quantised values, a byte for each. Eight values are always a whole number of bytes.
template <int kBits = 8>
inline void read_qvalues(const uint8_t* stream, int bits, int count, uint8_t* out) {
  if constexpr (kBits > 2) {
    if (bits < kBits) return read_qvalues<kBits - 1>(stream, bits, count, out);
  }
  for (int i = 0; i < count; i += 8, stream += kBits) {
    uint64_t eight = 0;
    for (int byte = 0; byte < kBits; ++byte) eight |= uint64_t{stream[byte]} << 8 * byte;
    for (int j = 0; j < 8; ++j) out[i + j] = eight >> j * kBits & ((1 << kBits) - 1);
  }
}

// Whether 128 is subtracted from the stored values. Values of fewer than 8 bits already fit a signed byte.
constexpr bool stores_signed(int bits) { return kSignedWeights && bits == 8; }

// Stores a group's words, each of four values, at `bits` a value. Returns the place after them.
inline uint32_t* store_qvalues(const uint32_t* words, int bits, uint32_t* out) {
  for (int i = 0; i < kGroupWords; i += 4) {
    const uint32_t* four = words + i;
    for (int j = 0; j < bits / 2; ++j, out += kPanel) {
      *out = bits == 8   ? four[j] ^ (stores_signed(bits) ? 0x80808080 : 0)
             : bits == 6 ? four[j] | (four[3] << (6 - 2 * j) & 0xC0C0C0C0)
                         : four[2 * j] | four[2 * j + 1] << 4;
    }
  }
  return out;
}

// A column whose `qvalues` are null is padding.
inline void pack_affine(Pool& pool, const Matrix& matrix, const AffineRow* columns, int bits, int group_size) {
  const int part_size = kGroup / matrix.parts;
  const float middle = 1 << (matrix.bits - 1);
  pool.run(matrix.panels, [&](int panel, int) {
    for (int lane = 0; lane < kPanel; ++lane) {
      const AffineRow& column = columns[panel * kPanel + lane];
      auto* out = reinterpret_cast<uint32_t*>(matrix.data + size_t(panel) * matrix.groups * group_bytes(matrix)) + lane;
      for (int start = 0; start < matrix.groups * kGroup; start += kGroup) {
        const int present = column.qvalues ? smaller(kGroup, matrix.inputs - start) : 0;
        uint32_t words[kGroupWords] = {};
        if (present) read_qvalues(column.qvalues + start / 8 * bits, bits, present, reinterpret_cast<uint8_t*>(words));
        out = store_qvalues(words, matrix.bits, out);
        for (int first = 0; first < kGroup; first += part_size, out += 2 * kPanel) {
          const int index = (start + first) / group_size;
          const float scale = first < present ? column.scales[index] : 0;
          const float bias = first < present ? float(double(scale) * middle + column.biases[index]) : 0;
          memcpy(out, &scale, sizeof scale);
          memcpy(out + kPanel, &bias, sizeof bias);
        }
      }
    }
  });
}

}  // namespace pagerush::PAGERUSH_TARGET
