// Reads the heads in attention's input.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

class HeadReader {
 protected:
  // Any vector would do for a head's mean, so a sample of rows is enough. An odd step does not fall in with the image's columns.
  static constexpr int kMeanStep = 7;

  explicit HeadReader(const Attention& op) : op_(op), size_(op.head_size) {}

  // Heads are numbered across the row: queries, then keys, then values.
  const float* input(int row, int head) const {
    return op_.qkv + (size_t(row) * (op_.heads + 2 * op_.kv_heads) + head) * size_;
  }

  // A head's rows lie too far apart for the hardware prefetcher.
  void prefetch_head(const float* x) const {
    for (int i = 0; i < size_; i += kLine / sizeof(float)) prefetch(x + i);
  }

  const float* rotated(int row, int head, float* out) const {
    const float* x = input(row, head);
    if (!op_.cos) return x;
    const int half = size_ / 2;
    const float *cos = op_.cos + size_t(row) * half, *sin = op_.sin + size_t(row) * half;
    int i = 0;
    for (; i + kLanes <= half; i += kLanes) {
      const Floats low = load(x + i), high = load(x + half + i);
      store(out + i, sub(mul(low, load(cos + i)), mul(high, load(sin + i))));
      store(out + half + i, add(mul(high, load(cos + i)), mul(low, load(sin + i))));
    }
    for (; i < half; ++i) {
      out[i] = x[i] * cos[i] - x[half + i] * sin[i];
      out[half + i] = x[half + i] * cos[i] + x[i] * sin[i];
    }
    return out;
  }

  const Attention op_;
  const int size_;
};

}  // namespace pagerush::PAGERUSH_TARGET
