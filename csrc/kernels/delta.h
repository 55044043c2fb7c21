// The gated delta rule with its causal convolution and its gated norm, a value head to a task.
//
// Rows are taken one by one, so a row that is run again from a saved state gives the very same sums.
#pragma once

#include "norm.h"

namespace pagerush::PAGERUSH_TARGET {

inline Floats sigmoid_times(Floats x, Floats gate) { return logistic_gate(x, mul(gate, splat(-kLog2e))); }

class DeltaHead {
 public:
  DeltaHead(const Delta& op, const DeltaSpan& span, int head, float* scratch)
      : op_(op), span_(span), head_(head), cells_(size_t(op.key_size) * op.value_size), state_(scratch),
        query_(state_ + cells_), key_(query_ + op.key_size), value_(key_ + op.key_size), out_(value_ + op.value_size) {}

  void run() const {
    memcpy(state_, span_.source + head_ * cells_, cells_ * sizeof(float));
    for (int row = -span_.replay; row < span_.rows; ++row) {
      if (row == span_.rows - span_.keep) memcpy(span_.target + head_ * cells_, state_, cells_ * sizeof(float));
      advance(row);
      if (row >= 0) finish(row);
    }
    for (int saved = head_; saved < span_.keep + kTaps - 1; saved += op_.value_heads) {
      memcpy(span_.target + op_.value_heads * cells_ + saved * op_.width(),
             input(span_.rows - span_.keep - (kTaps - 1) + saved), op_.width() * sizeof(float));
    }
  }

 private:
  // Rows before the span's first were saved with the state.
  const float* input(int row) const {
    if (row >= 0) return op_.x + (span_.first_row + row) * op_.width();
    return span_.source + op_.value_heads * cells_ + (kTaps - 1 + span_.replay + row) * op_.width();
  }

  void convolve(int row, int channel, int count, float* out) const {
    for (int i = 0; i < count; i += kLanes) {
      Floats sum = splat(0.0f);
      for (int tap = 0; tap < kTaps; ++tap) {
        sum = mul_add(load(input(row - (kTaps - 1) + tap) + channel + i), load(op_.taps + tap * op_.channels() + channel + i), sum);
      }
      store(out + i, silu(sum));
    }
  }

  void convolve_to_length(int row, int channel, float length, float* out) const {
    convolve(row, channel, op_.key_size, out);
    const float scale = length / sqrtf(dot(out, out, op_.key_size) + 1e-6f);
    for (int i = 0; i < op_.key_size; ++i) out[i] *= scale;
  }

  void advance(int row) const {
    const int keys = op_.key_size, values = op_.value_size, key_head = head_ / (op_.value_heads / op_.key_heads);
    convolve_to_length(row, key_head * keys, 1 / sqrtf(float(keys)), query_);
    convolve_to_length(row, (op_.key_heads + key_head) * keys, 1, key_);
    convolve(row, 2 * op_.key_heads * keys + head_ * values, values, value_);
    const float* scalars = input(row) + op_.channels() + op_.value_heads * values + head_;
    const float step = scalars[op_.value_heads] + op_.shifts[head_];
    const Floats strength = splat(1 / (1 + expf(-scalars[0])));
    const Floats decay = splat(expf(-op_.rates[head_] * (step > 20 ? step : log1pf(expf(step)))));

    // Four vectors of the state at a time make four chains of sums. They cover kKeys keys.
    constexpr int kVectors = kMostLanes / kLanes, kKeys = 4 / kVectors;
    for (int column = 0; column < values; column += kMostLanes) {
      float* cells = state_ + column * keys;  // [key][kMostLanes]
      Floats sums[4] = {splat(0.0f), splat(0.0f), splat(0.0f), splat(0.0f)}, change[kVectors];
      const auto take_total = [&](int vector) {
        Floats total = sums[vector];
        for (int j = vector + kVectors; j < 4; j += kVectors) total = add(total, sums[j]);
        for (int j = vector; j < 4; j += kVectors) sums[j] = splat(0.0f);
        return total;
      };
      for (int i = 0; i < keys; i += kKeys) {
        for (int j = 0; j < 4; ++j) {
          sums[j] = mul_add(load(cells + i * kMostLanes + j * kLanes), splat(key_[i + j / kVectors]), sums[j]);
        }
      }
      for (int v = 0; v < kVectors; ++v) {
        change[v] = mul(sub(load(value_ + column + v * kLanes), mul(take_total(v), decay)), strength);
      }
      for (int i = 0; i < keys; i += kKeys) {
        for (int j = 0; j < 4; ++j) {
          float* cell = cells + i * kMostLanes + j * kLanes;
          const Floats updated = mul_add(splat(key_[i + j / kVectors]), change[j % kVectors], mul(load(cell), decay));
          store(cell, updated);
          sums[j] = mul_add(updated, splat(query_[i + j / kVectors]), sums[j]);
        }
      }
      for (int v = 0; v < kVectors; ++v) store(out_ + column + v * kLanes, take_total(v));
    }
  }

  void finish(int row) const {
    const int values = op_.value_size;
    const float* gates = input(row) + op_.channels() + head_ * values;
    float* out = op_.out + (size_t(span_.first_row + row) * op_.value_heads + head_) * values;
    normalize_row(op_.norm, out_, values, out);
    for (int i = 0; i < values; i += kLanes) store(out + i, mul(load(out + i), silu(load(gates + i))));
  }

  const Delta& op_;
  const DeltaSpan& span_;
  const int head_;
  const size_t cells_;
  float *const state_, *const query_, *const key_, *const value_, *const out_;
};

inline void delta_rule(Pool& pool, const Delta& op) {
  const size_t floats = size_t(op.key_size) * op.value_size + 2 * (op.key_size + op.value_size);
  auto* scratch = reinterpret_cast<float*>(pool.thread_scratch(floats * sizeof(float)));
  pool.run(op.span_count * op.value_heads, [&](int task, int thread) {
    DeltaHead(op, op.spans[task / op.value_heads], task % op.value_heads, scratch + thread * floats).run();
  });
}

inline void gate(Pool& pool, const float* x, const float* gates, int rows, int width, float* out) {
  constexpr int kTaskRows = 32;
  pool.run(ceil_div(rows, kTaskRows), [&](int task, int) {
    const size_t end = size_t(smaller(rows, (task + 1) * kTaskRows)) * width;
    for (size_t i = size_t(task) * kTaskRows * width; i < end; i += kLanes) {
      store(out + i, sigmoid_times(load(x + i), load(gates + i)));
    }
  });
}

}  // namespace pagerush::PAGERUSH_TARGET
