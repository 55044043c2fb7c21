// Attention over images in bfloat16, in AMX's tile registers.
//
// A panel of queries lies across the lanes, as the right operand: first of the keys, and then, as softmax weights, of
// the values' dimensions. So softmax needs no sum across lanes. bfloat16 has float32's range, so the weights need not be
// relative to the highest score: the highest of the first run of keys will do, until a later run comes near overflow.
//
// Keys and values lose their mean before rounding, as in byte_attention.h. Unless the heads can do with 8 bits, each
// query, key and value is the sum of two bfloat16 terms. A score is then three products, and a weighted value two.
#pragma once

#include "amx_square.h"
#include "head_reader.h"

namespace pagerush::PAGERUSH_TARGET {

class AmxAttentionJob : HeadReader {
  using Sums = SquareSums<>;
  static constexpr int kRunKeys = 128;      // whose scores and weights fill half of the L1 cache
  static constexpr int kStretchKeys = 1024;  // stay in the L2 cache for all of a task's panels
  static constexpr int kTaskPanels = 8;
  static constexpr float kMostMass = 1e12f;  // of a run. It leaves 26 powers of ten for the values.

  // A panel's working memory. Scores are in powers of two.
  struct Panel {
    float (*queries)[kPanel];  // [term][pair of dimensions], in bfloat16
    float (*sums)[kPanel];     // [dimension]
    float (*bias)[kPanel];     // [the grid's rows, and then its columns]
    float *reference, *total;  // the score whose weight is 1, and the sum of the weights
  };

 public:
  explicit AmxAttentionJob(const Attention& op)
      : HeadReader(op), rows_(op.spans->rows), parts_(ceil_div(size_, kSquare)), padded_(parts_ * kSquare),
        squares_(ceil_div(rows_, kSquare)), terms_(op.bytes ? 1 : 2), square_bytes_(2 * terms_ * parts_ * kLeftBytes) {}

  // The spans are of one length.
  void run(Pool& pool) {
    const int heads = op_.span_count * op_.kv_heads, query_lines = terms_ * padded_ / 2;
    const size_t stored_bytes = size_t(heads) * squares_ * square_bytes_;
    stored_ = pool.shared_scratch(stored_bytes + size_t(heads) * 2 * size_ * sizeof(float));
    means_ = reinterpret_cast<float*>(stored_ + stored_bytes);
    const int panel_lines = query_lines + padded_ + 2 * op_.grid.side + 2;
    const size_t thread_lines = kTaskPanels * panel_lines + padded_;
    auto* scratch = reinterpret_cast<float(*)[kPanel]>(pool.thread_scratch(thread_lines * kPanelLine));
    pool.run(heads, [&](int task, int thread) { find_means(task / op_.kv_heads, task % op_.kv_heads, scratch[thread * thread_lines]); });
    pool.run(op_.span_count * squares_, [&](int task, int thread) {
      for (int head = 0; head < op_.kv_heads; ++head) store_square(task / squares_, head, task % squares_, scratch[thread * thread_lines]);
    });
    const int pieces = ceil_div(squares_, kTaskPanels);
    pool.run(op_.span_count * op_.heads * pieces, [&](int task, int thread) {
      const int span = task / pieces / op_.heads, head = task / pieces % op_.heads, piece = task % pieces;
      const int start = squares_ * piece / pieces, count = squares_ * (piece + 1) / pieces - start;
      auto* lines = scratch + thread * thread_lines;
      Panel panels[kTaskPanels];
      for (int i = 0; i < count; ++i) {
        auto *own = lines + padded_ + i * panel_lines, *sums = own + 2 + query_lines;
        panels[i] = {own + 2, sums, sums + padded_, own[0], own[1]};
        begin(panels[i], span, head, (start + i) * kPanel, lines[0]);
      }
      const TileRegisters registers;
      for (int stretch = 0; stretch < rows_; stretch += kStretchKeys) {
        for (int i = 0; i < count; ++i) {
          for (int key = stretch; key < smaller(rows_, stretch + kStretchKeys); key += kRunKeys) {
            attend_run(panels[i], square(span, head / (op_.heads / op_.kv_heads), key / kSquare), key);
          }
        }
      }
      for (int i = 0; i < count; ++i) finish(panels[i], span, head, (start + i) * kPanel);
    });
  }

 private:
  // 32 positions of one head, as left operands: keys as [term][32 dimensions][position], then values as [term][dimension].
  std::byte* square(int span, int head, int index) const {
    return stored_ + ((size_t(span) * op_.kv_heads + head) * squares_ + index) * square_bytes_;
  }

  // The keys' mean, and then the values'.
  float* means(int span, int head) const { return means_ + (size_t(span) * op_.kv_heads + head) * 2 * size_; }

  // The last place stands in for those past it.
  int row_of(int span, int place) const { return op_.spans[span].first_row + smaller(place, rows_ - 1); }

  void find_means(int span, int head, float* scratch) const {
    const Floats share = splat(1.0f / ceil_div(rows_, kMeanStep));
    float* mean = means(span, head);
    memset(mean, 0, 2 * size_ * sizeof(float));
    for (int place = 0; place < rows_; place += kMeanStep) {
      const int row = row_of(span, place);
      const float *key = rotated(row, op_.heads + head, scratch), *value = input(row, op_.heads + op_.kv_heads + head);
      for (int i = 0; i < size_; i += kLanes) {
        store(mean + i, mul_add(load(key + i), share, load(mean + i)));
        store(mean + size_ + i, mul_add(load(value + i), share, load(mean + size_ + i)));
      }
    }
  }

  static Floats rounded(Floats x) { return truncated(as_floats(add(as_words(x), splat(0x8000)))); }
  // The second term is what the first rounds away.
  static Floats term_of(Floats x, int term) { return rounded(term ? sub(x, rounded(x)) : x); }

  // One term of 32 dimensions, which `vector` gives.
  template <class Vector>
  Words line_of(int term, int start, const Vector& vector) const {
    const auto part = [&](int i) { return i < size_ ? term_of(vector(i), term) : splat(0.0f); };
    return to_bfloat16(part(start), part(start + kLanes));
  }

  void store_square(int span, int head, int index, float* scratch) const {
    auto* keys = reinterpret_cast<int32_t(*)[kLanes]>(square(span, head, index));
    auto* values = keys + terms_ * padded_;
    const float* mean = means(span, head);
    const int first = index * kSquare, key_head = op_.heads + head, value_head = key_head + op_.kv_heads;
    for (int i = 0; i < kSquare; ++i) {
      const int row = row_of(span, first + i);
      prefetch_head(input(row, value_head));
      if (head + 1 < op_.kv_heads) prefetch_head(input(row, key_head + 1));
      const float* key = rotated(row, key_head, scratch);
      const auto centred = [&](int k) { return sub(load(key + k), load(mean + k)); };
      for (int term = 0; term < terms_; ++term) {
        for (int start = 0; start < size_; start += kSquare) store(keys[term * padded_ + start + i], line_of(term, start, centred));
      }
    }
    for (int line = 0; line < terms_ * padded_; line += kLanes) {
      const int term = line / padded_, start = line % padded_;
      const auto value = [&](int i) {
        const float* x = input(row_of(span, first + i), value_head);
        return as_words(term_of(sub(load(x + start), load(mean + size_ + start)), term));
      };
      Words lines[kLanes];
      for (int i = 0; i < kLanes; ++i) lines[i] = start < size_ ? bit_or(shift_right<16>(value(2 * i)), value(2 * i + 1)) : splat(0);
      transpose(lines);
      for (int i = 0; i < kLanes; ++i) store(values[line + i], lines[i]);
    }
  }

  void begin(const Panel& panel, int span, int head, int first, float* scratch) const {
    const Floats rate = splat(kLog2e / sqrtf(float(size_)));
    for (int lane = 0; lane < kPanel; lane += kLanes) {
      const float* queries[kLanes];
      for (int i = 0; i < kLanes; ++i) {
        prefetch_head(input(row_of(span, first + lane + kLanes + i), head));
        queries[i] = rotated(row_of(span, first + lane + i), head, scratch + i * size_);
      }
      for (int part = 0; part < terms_ * parts_; ++part) {
        Words lines[kLanes];
        for (int i = 0; i < kLanes; ++i) {
          lines[i] = line_of(part / parts_, part % parts_ * kSquare, [&](int k) { return mul(load(queries[i] + k), rate); });
        }
        transpose(lines);
        for (int i = 0; i < kLanes; ++i) store(panel.queries[part * kLanes + i] + lane, as_floats(lines[i]));
      }
      if (op_.grid.side) find_bias(panel, queries, first + lane, lane);
    }
    memset(panel.sums, 0, padded_ * kPanelLine);
    memset(panel.total, 0, kPanelLine);
  }

  // For a vector of queries. Each one's products are left unsummed, so that one transposition sums them all.
  void find_bias(const Panel& panel, const float* const* queries, int first, int lane) const {
    const int side = op_.grid.side;
    const float* tables[2][kLanes];
    for (int i = 0; i < kLanes; ++i) {
      const int place = smaller(first + i, rows_ - 1);
      tables[0][i] = op_.grid.vertical + (place / side + side - 1) * size_;
      tables[1][i] = op_.grid.horizontal + (place % side + side - 1) * size_;
    }
    for (int line = 0; line < 2 * side; ++line) {
      Words parts[kLanes];
      for (int i = 0; i < kLanes; ++i) {
        const float* table = tables[line >= side][i] - (line >= side ? line - side : line) * size_;
        Floats sum = splat(0.0f);
        for (int k = 0; k < size_; k += kLanes) sum = mul_add(load(queries[i] + k), load(table + k), sum);
        parts[i] = as_words(sum);
      }
      transpose(parts);
      Floats sum = splat(0.0f);
      for (const Words& part : parts) sum = add(sum, as_floats(part));
      store(panel.bias[line] + lane, mul(sum, splat(kLog2e)));
    }
  }

  void attend_run(const Panel& panel, const std::byte* stored, int first_key) const {
    alignas(kLine) float scores[kRunKeys][kPanel];
    alignas(kLine) int32_t weights[kRunKeys / 2][kPanel];
    const int keys = smaller(kRunKeys, rows_ - first_key), squares = ceil_div(keys, kSquare), count = squares * kSquare;
    for (int index = 0; index < squares; ++index) {
      Sums::clear();
      for (int part = 0; part < parts_; ++part) {
        const std::byte* first = stored + index * square_bytes_ + part * kLeftBytes;
        Sums::add<Format::kBfloat16, true>(first, panel.queries[part * kLanes]);
        if (terms_ == 1) continue;
        Sums::add<Format::kBfloat16, true>(first + parts_ * kLeftBytes, nullptr);
        Sums::add<Format::kBfloat16, true>(first, panel.queries[(parts_ + part) * kLanes]);
      }
      Sums::store(scores + index * kSquare);
    }
    if (const int side = op_.grid.side) {
      for (int key = 0, y = first_key / side, x = first_key % side; key < keys; ++key) {
        for (int lane = 0; lane < kPanel; lane += kLanes) {
          store(scores[key] + lane, add(load(scores[key] + lane), add(load(panel.bias[y] + lane), load(panel.bias[side + x] + lane))));
        }
        if (++x == side) x = 0, ++y;
      }
    }
    for (int lane = 0; lane < kPanel; lane += kLanes) {
      for (int key = keys; key < count; ++key) store(scores[key] + lane, splat(-INFINITY));
      if (!first_key) store(panel.reference + lane, highest(scores[0] + lane, count));
      Floats mass = weigh(scores[0] + lane, count, load(panel.reference + lane), weights[0] + lane);
      if (any_greater(mass, splat(kMostMass))) {
        mass = weigh(scores[0] + lane, count, raise(panel, lane, highest(scores[0] + lane, count)), weights[0] + lane);
      }
      store(panel.total + lane, add(load(panel.total + lane), mass));
    }
    for (int part = 0; part < parts_; ++part) {
      Sums::load(panel.sums + part * kSquare);
      for (int index = 0; index < squares; ++index) {
        const std::byte* first = stored + index * square_bytes_ + (terms_ * parts_ + part) * kLeftBytes;
        Sums::add<Format::kBfloat16, true>(first, weights[index * kLanes]);
        if (terms_ > 1) Sums::add<Format::kBfloat16, true>(first + parts_ * kLeftBytes, nullptr);
      }
      Sums::store(panel.sums + part * kSquare);
    }
  }

  static Floats highest(const float* scores, int count) {
    Floats even = load(scores), odd = even;
    for (int key = 0; key < count; key += 2) {
      even = max(even, load(scores + key * kPanel));
      odd = max(odd, load(scores + (key + 1) * kPanel));
    }
    return max(even, odd);
  }

  // Makes the reference at least `score`, scales what has been summed to match, and returns it.
  Floats raise(const Panel& panel, int lane, Floats score) const {
    const Floats before = load(panel.reference + lane), after = max(before, score);
    const Floats kept = power_of_two<true>(sub(before, after));
    for (int i = 0; i < size_; ++i) store(panel.sums[i] + lane, mul(load(panel.sums[i] + lane), kept));
    store(panel.total + lane, mul(load(panel.total + lane), kept));
    store(panel.reference + lane, after);
    return after;
  }

  // Stores 2^(score - reference) in bfloat16, and returns the sum of what it stored. The parabola is within 0.18% of 2^x.
  static Floats weigh(const float* scores, int count, Floats reference, int32_t* weights) {
    const auto weight = [&](int key) {
      const Floats x = sub(load(scores + key * kPanel), reference), part = above_floor(x);
      const Floats power = mul_add(mul_add(splat(0.33718944f), part, splat(0.65763628f)), part, splat(1.00172476f));
      return as_words(truncated(times_power(power, x)));
    };
    Floats even = splat(0.0f), odd = even;
    for (int key = 0; key < count; key += 2, weights += kPanel) {
      const Words low = weight(key), high = weight(key + 1);
      even = add(even, as_floats(low));
      odd = add(odd, as_floats(high));
      store(weights, bit_or(shift_right<16>(low), high));
    }
    return add(even, odd);
  }

  void finish(const Panel& panel, int span, int head, int first) const {
    const float* mean = means(span, head / (op_.heads / op_.kv_heads)) + size_;
    for (int lane = 0; lane < kPanel; lane += kLanes) {
      const Floats inverse = div(splat(1.0f), load(panel.total + lane));
      for (int start = 0; start < size_; start += kLanes) {
        Words lines[kLanes];
        for (int i = 0; i < kLanes; ++i) lines[i] = as_words(mul(load(panel.sums[start + i] + lane), inverse));
        transpose(lines);
        for (int i = 0; i < smaller(kLanes, rows_ - first - lane); ++i) {
          store(op_.out + (size_t(row_of(span, first + lane + i)) * op_.heads + head) * size_ + start, add(as_floats(lines[i]), load(mean + start)));
        }
      }
    }
  }

  const int rows_, parts_, padded_, squares_;  // a head has so many parts of 32 dimensions
  const int terms_;
  const size_t square_bytes_;
  std::byte* stored_ = nullptr;  // [span][KV head][square]
  float* means_ = nullptr;       // [span][KV head]
};

}  // namespace pagerush::PAGERUSH_TARGET
