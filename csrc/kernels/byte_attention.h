// Attention over an image in 8 bits, for the targets with wide dot products, where that is twice as fast as 16.
//
// A task's kPanel queries lie across the lanes, and play the weights' part in int8_wide.h: first with keys for rows,
// and then, as softmax weights, with the values' dimensions for rows. So softmax needs no sum across lanes, and each
// run of keys can afford a scale of its own, which keeps small weights from rounding to zero. Runs are merged with an
// online softmax, as in FlashAttention. Keys and values lose their mean before rounding, as in SageAttention: softmax
// does not see the keys', and the values' is added back.
#pragma once

#include "head_reader.h"
#include "int8_wide.h"

namespace pagerush::PAGERUSH_TARGET {

class ByteAttentionJob : HeadReader {
  // Longer runs save little, and round more small weights to zero.
  static constexpr int kRun = 2, kRunKeys = kRun * kGroup;
  // A tile's height must divide 64. Eight rows are 16 sums, for which only the targets with 16 lanes have registers.
  static constexpr int kRows = kLanes / 2;
  static constexpr int kTaskPanels = 4;  // a panel fetches the next one's queries, so a task has several
  // Softmax weights run to 255. Where the instruction wants signed bytes they are stored less 128.
  static constexpr int kLowered = 128 - kWeightShift;

  struct Run {
    QuantizedGroup keys[kRunKeys];
    QuantizedGroup values[kRun][kGroup];  // [group of keys][dimension]
    float missing[kGroup];                // from each dimension's sum, if the weights are lowered
  };

 public:
  static bool takes(const Attention& op) {
    return op.bytes && op.head_size == kGroup && op.heads == op.kv_heads && !op.causal && !op.cos && !op.grid.side;
  }

  explicit ByteAttentionJob(const Attention& op) : HeadReader(op), rows_(op.spans->rows), runs_(ceil_div(rows_, kRunKeys)) {}

  void run(Pool& pool) {
    const size_t mean_floats = size_t(2) * op_.heads * kGroup;
    means_ = reinterpret_cast<float*>(pool.shared_scratch(mean_floats * sizeof(float) + sizeof(Run) * op_.heads * runs_));
    stored_ = reinterpret_cast<Run*>(means_ + mean_floats);
    pool.run(2 * op_.heads, [&](int head, int) { find_mean(op_.heads + head); });
    pool.run(op_.heads * runs_, [&](int task, int) {
      store_keys(task % op_.heads, task / op_.heads);
      store_values(task % op_.heads, task / op_.heads);
    });
    const int pieces = ceil_div(rows_, kTaskPanels * kPanel);
    pool.run(op_.heads * pieces, [&](int task, int) {
      const int start = task % pieces * kTaskPanels * kPanel, end = smaller(rows_, start + kTaskPanels * kPanel);
      for (int row = start; row < end; row += kPanel) attend_panel(task / pieces, row);
    });
  }

 private:
  // The last row stands in for those past it.
  const float* input(int row, int head) const { return HeadReader::input(smaller(row, rows_ - 1), head); }
  float* mean(int head) const { return means_ + (head - op_.heads) * kGroup; }

  void find_mean(int head) const {
    const Floats share = splat(1.0f / ceil_div(rows_, kMeanStep));
    for (int i = 0; i < kGroup; i += kLanes) {
      Floats sum = splat(0.0f);
      for (int row = 0; row < rows_; row += kMeanStep) sum = add(sum, load(input(row, head) + i));
      store(mean(head) + i, mul(sum, share));
    }
  }

  void centre(int row, int head, float* out) const {
    prefetch_head(input(row + 8, head));
    for (int i = 0; i < kGroup; i += kLanes) store(out + i, sub(load(input(row, head) + i), load(mean(head) + i)));
  }

  void store_keys(int head, int run) const {
    for (int key = 0; key < kRunKeys; ++key) {
      alignas(kLine) float x[kGroup];
      centre(run * kRunKeys + key, op_.heads + head, x);
      hadamard(x, x);
      quantize_run(x, 1, stored_[head * runs_ + run].keys + key, 0, nullptr);
    }
  }

  // Four values from 0 to 255 as the bytes of a word.
  static Words join_bytes(const Words (&bytes)[4]) {
    return bit_or(bit_or(bytes[0], shift_left<8>(bytes[1])), bit_or(shift_left<16>(bytes[2]), shift_left<24>(bytes[3])));
  }

  // Each dimension has a scale for the run.
  void store_values(int head, int run) const {
    Run& stored = stored_[head * runs_ + run];
    auto& values = stored.values;
    alignas(kLine) float x[kRunKeys][kGroup];
    for (int key = 0; key < kRunKeys; ++key) centre(run * kRunKeys + key, 2 * op_.heads + head, x[key]);
    for (int i = 0; i < kGroup; i += kLanes) {
      Words peak = splat(0);
      for (int key = 0; key < kRunKeys; ++key) peak = max(peak, as_words(abs(load(x[key] + i))));
      const Floats steps = max(splat(kTiny), mul(as_floats(peak), splat(1 / kBytePeak))), inverse = div(splat(1.0f), steps);
      Words sums = splat(0);
      for (int key = 0; key < kRunKeys; key += 4) {
        Words bytes[4];
        for (int j = 0; j < 4; ++j) {
          const Words qvalues = round(mul(load(x[key + j] + i), inverse));
          sums = add(sums, qvalues);
          bytes[j] = bit_and(qvalues, splat(0xFF));
        }
        int32_t words[kLanes];
        store(words, join_bytes(bytes));
        for (int lane = 0; lane < kLanes; ++lane) values[key / kGroup][i + lane].words[key % kGroup / 4] = words[lane];
      }
      store(stored.missing + i, mul(to_floats(sums), splat(float(kLowered))));
      float scales[kLanes];
      store(scales, steps);
      for (int lane = 0; lane < kLanes; ++lane) {
        values[0][i + lane].scale = scales[lane];
        values[0][i + lane].start = 0;
      }
    }
  }

  // The online softmax's state for a vector of queries. `rate` turns a score into a power of two.
  struct Mass {
    Floats rate, top, total;
    Floats kept, added;  // the factors of the sums so far, and of the latest run's
  };

  // Turns one run's scores into weights, of which the highest is the largest byte.
  static void softmax(const float* scores, Floats top, int32_t* weights, Mass& mass) {
    constexpr float kLog2Peak = 7.99435344f;  // of 255
    const Floats rate = mass.rate;
    Floats total = splat(0.0f);
    for (int key = 0; key < kRunKeys; key += 4, weights += kPanel) {
      Floats powers[4];
      Words bytes[4];
      PAGERUSH_UNROLL
      for (int j = 0; j < 4; ++j) {
        powers[j] = power_of_two<false>(mul_add(sub(load(scores + (key + j) * kPanel), top), rate, splat(kLog2Peak)));
        bytes[j] = round(powers[j]);
      }
      total = add(total, add(add(powers[0], powers[1]), add(powers[2], powers[3])));
      store(weights, kLowered ? bit_xor(join_bytes(bytes), splat(int32_t(0x80808080))) : join_bytes(bytes));
    }
    const Floats highest = max(mass.top, top);
    mass.kept = power_of_two<true>(mul(sub(mass.top, highest), rate));
    mass.added = power_of_two<true>(mul(sub(top, highest), rate));
    mass.total = mul_add(mass.total, mass.kept, mul(total, mass.added));
    mass.top = highest;
  }

  void attend_panel(int head, int first_row) const {
    alignas(kLine) int32_t queries[kGroupWords * kPanel], weights[kRun * kGroupWords * kPanel];
    alignas(kLine) float rates[kPanel], scores[kRunKeys][kPanel], sums[kGroup][kPanel] = {};
    const auto output = [&](int row) { return op_.out + (size_t(row) * op_.heads + head) * kGroup; };
    for (int i = 0; i < kPanel; ++i) {
      rates[i] = quantize_weights(input(first_row + i, head), 1, queries + i, 0) * (kLog2e / sqrtf(float(kGroup)) / kGroup);
      prefetch_head(input(first_row + kPanel + i, head));
      prefetch_head(output(smaller(first_row + i, rows_ - 1)));
    }
    const Floats zero = splat(0.0f), lowest = splat(-INFINITY);
    Mass masses[2] = {{load(rates), lowest, zero, zero, zero}, {load(rates + kLanes), lowest, zero, zero, zero}};
    const auto no_fetch = [] {};
    for (int index = 0; index < runs_; ++index) {
      const Run& run = stored_[head * runs_ + index];
      Floats tops[2] = {lowest, lowest};
      for (int key = 0; key < kRunKeys; key += kRows) {
        sum_run<kRows>(run.keys + key, 0, queries, 0, 1, no_fetch, [&](int row, int half, Floats products) {
          const Floats score = mul(products, splat(run.keys[key + row].scale));
          tops[half] = max(tops[half], score);
          store(scores[key + row] + half * kLanes, score);
        });
      }
      for (int half = 0; half < 2; ++half) {
        for (int key = rows_ - index * kRunKeys; key < kRunKeys; ++key) store(scores[key] + half * kLanes, lowest);
        softmax(scores[0] + half * kLanes, tops[half], weights + half * kLanes, masses[half]);
      }
      for (int i = 0; i < kGroup; i += kRows) {
        sum_run<kRows>(run.values[0] + i, kGroup, weights, kGroupWords * kPanel, kRun, no_fetch, [&](int row, int half, Floats products) {
          if (kLowered) products = add(products, splat(run.missing[i + row]));
          const Floats latest = mul(mul(products, splat(run.values[0][i + row].scale)), masses[half].added);
          float* sum = sums[i + row] + half * kLanes;
          store(sum, mul_add(load(sum), masses[half].kept, latest));
        });
      }
    }
    for (int half = 0; half < 2; ++half) {
      const Floats inverse = div(splat(1.0f), masses[half].total);
      for (int i = 0; i < kGroup; ++i) {
        float* sum = sums[i] + half * kLanes;
        store(sum, mul_add(load(sum), inverse, splat(mean(2 * op_.heads + head)[i])));
      }
    }
    for (int row = first_row; row < smaller(rows_, first_row + kPanel); ++row) {
      float* out = output(row);
      for (int i = 0; i < kGroup; ++i) out[i] = sums[i][row - first_row];
    }
  }

  const int rows_, runs_;
  float* means_ = nullptr;  // [key head, then value head][dimension]
  Run* stored_ = nullptr;   // [head][run]
};

}  // namespace pagerush::PAGERUSH_TARGET
