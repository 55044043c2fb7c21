// Gives a quantised lm_head the argmax of the exact one, by recomputing the few logits that can win.
#pragma once

#include "common.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr int kShortlist = 16;

// Writes the positions of the highest logits, in descending order, and returns how many there are.
inline int shortlist(const float* logits, int count, int (&top)[kShortlist]) {
  int found = 0;
  float bar = -INFINITY;
  for (int start = 0; start < count; start += kLanes) {
    if (start + kLanes <= count && !any_greater(load(logits + start), splat(bar))) continue;
    for (int i = start; i < smaller(count, start + kLanes); ++i) {
      if (!(logits[i] > bar)) continue;
      int place = found < kShortlist ? found++ : kShortlist - 1;
      for (; place > 0 && logits[top[place - 1]] < logits[i]; --place) top[place] = top[place - 1];
      top[place] = i;
      if (found == kShortlist) bar = logits[top[kShortlist - 1]];
    }
  }
  return found;
}

inline void rescore(Pool& pool, const Rescore& op) {
  const int padded = round_up(op.inputs, kMostLanes);
  auto* scratch = reinterpret_cast<float*>(pool.thread_scratch(padded * sizeof(float)));
  const size_t row_bytes = size_t(op.inputs) * (op.table_format == Format::kFloat32 ? 4 : 2);
  pool.run(op.rows, [&](int row, int thread) {
    float* logits = op.logits + size_t(row) * op.outputs;
    float* weights = scratch + thread * padded;
    int top[kShortlist];
    const int found = shortlist(logits, op.outputs, top);
    for (int i = 0; i < found; ++i) {
      widen(static_cast<const std::byte*>(op.table) + top[i] * row_bytes, op.table_format, op.inputs, weights);
      logits[top[i]] = dot(op.x + size_t(row) * op.inputs, weights, op.inputs);
    }
  });
}

}  // namespace pagerush::PAGERUSH_TARGET
