// Attention over a ragged batch, for encoders and decoders alike.
//
// First each new key and value goes into its KV cache. Then tiles of kTileRows queries that share a KV head are
// scored against every visible key, so softmax sees a whole row and sums it in position order. A rejected draft
// needs no cleaning up: positions past a row's own get a weight of exactly zero, and are later overwritten. So do
// positions that have left a window, and whole blocks of those are skipped.
//
// A large image's keys would not stay in the L2 cache. There a task's tiles take the keys a stretch at a time, and
// the stretches' results are merged with an online softmax, as in FlashAttention.
#pragma once

#include "attention_formats.h"

namespace pagerush::PAGERUSH_TARGET {

// Adds `factor` times the grid's bias to the scores of the query at `place`.
inline void add_grid_bias(const Grid& grid, int place, const float* query, int size, float factor, float* scores,
                          float* across) {
  const int side = grid.side, y = place / side + side - 1, x = place % side + side - 1;
  for (int column = 0; column < side; ++column) {
    across[column] = factor * dot(query, grid.horizontal + (x - column) * size, size);
  }
  for (int row = 0; row < side; ++row, scores += side) {
    const float down = factor * dot(query, grid.vertical + (y - row) * size, size);
    for (int column = 0; column < side; ++column) scores[column] += down + across[column];
  }
}

template <class Numbers>
class AttentionJob {
  using Element = typename Numbers::Element;
  using Word = typename Numbers::Word;
  using Panel = typename Numbers::Panel;
  static constexpr int kPerWord = sizeof(Word) / sizeof(Element);
  static constexpr int kBlockWords = kBlockKeys / kPerWord;
  static constexpr int kUsualWords = 64 / kPerWord;  // this head size gets a loop of its own, fully unrolled
  static constexpr int kTaskQueries = 16 * kTileRows;
  static constexpr int kStretchBlocks = 16;

  // One KV head's part of one block of a KV cache.
  struct HeadBlock {
    Word* keys;    // [panel of 16 positions][word of the head][position]
    Word* values;  // [panel of 16 dimensions][word of positions][dimension]
    float *key_scales, *value_scales;
  };

  // The blocks that a tile reads: all that it can see, less a gap between a window's prefix and its latest part.
  // A stretch has its gap at the start.
  struct View {
    int blocks, gap_at, gap;

    int block(int index) const { return index < gap_at ? index : index + gap; }
    int place(int position) const { return position - gap * kBlockKeys; }  // among the scores, if past the gap
  };

  // The online softmax's state for a query: its highest score so far, and the sum of exp(score - highest).
  struct Mass {
    float top, total;
  };

  // One thread's working memory.
  struct Scratch {
    float* head;       // [head size]
    Element* queries;  // [kTileRows][head size]
    float* scores;     // [kTileRows][stride_]
    Element* weights;  // [block][kTileRows][kBlockKeys]
    float* line;       // [the grid's side]
  };

 public:
  explicit AttentionJob(const Attention& op)
      : op_(op), size_(op.head_size), words_(size_ / kPerWord), sharing_(op.heads / op.kv_heads) {
    for (int i = 0; i < op.span_count; ++i) {
      const Span& span = op.spans[i];
      const int stored = in_stretches() ? kStretchBlocks : prefix_blocks(span) + span.window.ring_blocks;
      // One extra panel in the stride keeps the rows of scores from mapping to the same CPU cache sets.
      stride_ = larger(stride_, smaller(stored, ceil_div(span.cached + span.rows, kBlockKeys)) * kBlockKeys + kPanel);
    }
  }

  void run(Pool& pool) {
    scratch_floats_ = size_ + kTileRows * (size_ + 2 * size_t(stride_)) + round_up(op_.grid.side, kPanel);
    scratch_ = reinterpret_cast<float*>(pool.thread_scratch(scratch_floats_ * sizeof(float)));
    for_pieces(
        pool, [](const Span& span) { return ceil_div(span.cached + span.rows, kBlockKeys) - span.cached / kBlockKeys; },
        [&](const Span& span, int head, int piece, const Scratch& scratch) {
          fill_block(span, head, span.cached / kBlockKeys + piece, scratch);
        });
    // Few queries are shared out a tile at a time. The last see the most keys, so they go first.
    const auto piece_size = [&](const Span& span) {
      return span.rows * sharing_ > 2 * kTaskQueries ? kTaskQueries : kTileRows;
    };
    const auto pieces = [&](const Span& span) { return ceil_div(span.rows * sharing_, piece_size(span)); };
    for_pieces(pool, pieces, [&](const Span& span, int head, int piece, const Scratch& scratch) {
      const int start = (pieces(span) - 1 - piece) * piece_size(span);
      const int end = smaller(span.rows * sharing_, start + piece_size(span));
      const int stretches = in_stretches() ? ceil_div(span.cached + span.rows, kStretchBlocks * kBlockKeys) : 1;
      Mass masses[kTaskQueries];
      for (int stretch = 0; stretch < stretches; ++stretch) {
        for (int query = start; query < end; query += kTileRows) {
          with_rows(end - query, [&](auto rows) {
            attend_tile<decltype(rows)::value>(span, head, query, stretch, masses + (query - start), scratch);
          });
        }
      }
    });
  }

 private:
  // Runs body(span, KV head, piece, scratch) for count(span) pieces of every span and KV head.
  template <class Count, class Body>
  void for_pieces(Pool& pool, const Count& count, const Body& body) const {
    int tasks = 0;
    for (int i = 0; i < op_.span_count; ++i) tasks += op_.kv_heads * count(op_.spans[i]);
    pool.run(tasks, [&](int task, int thread) {
      const Span* span = op_.spans;
      for (; task >= op_.kv_heads * count(*span); ++span) task -= op_.kv_heads * count(*span);
      float* head = scratch_ + thread * scratch_floats_;
      float* scores = head + (1 + kTileRows) * size_;
      const Scratch scratch{head, reinterpret_cast<Element*>(head + size_), scores,
                            reinterpret_cast<Element*>(scores + kTileRows * stride_), scores + 2 * kTileRows * stride_};
      body(*span, task / count(*span), task % count(*span), scratch);
    });
  }

  bool in_stretches() const { return !op_.causal && !op_.grid.side; }
  static int prefix_blocks(const Span& span) { return ceil_div(span.window.prefix, kBlockKeys); }

  HeadBlock head_block(const Span& span, int head, int block) const {
    if (const int fixed = prefix_blocks(span); block >= fixed) block = fixed + (block - fixed) % span.window.ring_blocks;
    const size_t offset = (size_t(op_.layer) * op_.kv_heads + head) * head_block_bytes(size_, Numbers::kExact);
    auto* keys = reinterpret_cast<Word*>(span.cache + block * span.block_stride + offset);
    auto* scales = reinterpret_cast<float*>(keys + 2 * kBlockKeys * words_);
    return {keys, keys + kBlockKeys * words_, scales, scales + kBlockKeys};
  }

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
    for (int i = 0; i < half; i += kLanes) {
      const Floats cos = load(op_.cos + size_t(row) * half + i), sin = load(op_.sin + size_t(row) * half + i);
      const Floats low = load(x + i), high = load(x + half + i);
      store(out + i, sub(mul(low, cos), mul(high, sin)));
      store(out + half + i, add(mul(high, cos), mul(low, sin)));
    }
    return out;
  }

  void fill_block(const Span& span, int head, int block, const Scratch& scratch) const {
    const HeadBlock cache = head_block(span, head, block);
    const int start = larger(span.cached, block * kBlockKeys);
    const int end = smaller(span.cached + span.rows, (block + 1) * kBlockKeys);
    // Unwritten positions are multiplied by zero, so they must not hold a NaN.
    if (start % kBlockKeys == 0) memset(cache.keys, 0, head_block_bytes(size_, Numbers::kExact));
    Element* converted = scratch.queries;
    for (int position = start; position < end; ++position) {
      const int row = span.first_row + position - span.cached, slot = position % kBlockKeys;
      if (position + 4 < end) {
        prefetch_head(input(row + 4, op_.heads + head));
        prefetch_head(input(row + 4, op_.heads + op_.kv_heads + head));
      }
      cache.key_scales[slot] = Numbers::convert_key(rotated(row, op_.heads + head, scratch.head), size_, converted);
      Word* key = cache.keys + slot / kPanel * words_ * kPanel + slot % kPanel;
      for (int word = 0; word < words_; ++word) memcpy(key + word * kPanel, converted + word * kPerWord, sizeof(Word));

      cache.value_scales[slot] = Numbers::convert_value(input(row, op_.heads + op_.kv_heads + head), size_, converted);
      Element* value = reinterpret_cast<Element*>(cache.values + slot / kPerWord * kPanel) + slot % kPerWord;
      for (int start = 0; start < size_; start += kPanel, value += kBlockKeys * kPanel) {
        for (int i = 0; i < kPanel; ++i) value[i * kPerWord] = converted[start + i];
      }
    }
  }

  // sums += rows * panel, over kCount words. `ahead` is fetched at the rate that the panel is read.
  template <int kCount, int kRows>
  static void accumulate(Panel (&sums)[kRows], const Element* rows, int row_stride, const Word* panel,
                         const Word* ahead) {
    PAGERUSH_UNROLL
    for (int word = 0; word < kCount; ++word) {
      prefetch(ahead + word * kPanel);
      const Panel line = Numbers::read(panel + word * kPanel);
      PAGERUSH_UNROLL
      for (int row = 0; row < kRows; ++row) {
        Word x;
        memcpy(&x, rows + row * row_stride + word * kPerWord, sizeof x);
        sums[row] = Numbers::accumulate(sums[row], line, x);
      }
    }
  }

  template <int kRows>
  static void clear(Panel (&sums)[kRows]) {
    PAGERUSH_UNROLL
    for (int row = 0; row < kRows; ++row) sums[row] = Numbers::spread(0);
  }

  // Queries of a span are numbered by row, then by their place among those that share the KV head.
  template <int kRows>
  void attend_tile(const Span& span, int head, int first_query, int stretch, Mass* masses, const Scratch& scratch) const {
    const auto visible = [&](int query) { return span.cached + (op_.causal ? query / sharing_ + 1 : span.rows); };
    const auto oldest = [&](int query) { return visible(query) - span.window.size; };  // of the window's latest part
    const int gap_at = in_stretches() ? 0 : prefix_blocks(span);
    const int gap = in_stretches() ? stretch * kStretchBlocks : larger(0, oldest(first_query) / kBlockKeys - gap_at);
    const int unread = ceil_div(visible(first_query + kRows - 1), kBlockKeys) - gap;
    const int blocks = in_stretches() ? smaller(unread, kStretchBlocks) : unread;
    const View view{blocks, gap_at, gap};
    const auto read = [&](int index) { return head_block(span, head, view.block(index)); };
    float scales[kRows], kept[kRows];
    float* out[kRows];
    for (int i = 0; i < kRows; ++i) {
      const int row = span.first_row + (first_query + i) / sharing_;
      const int query_head = head * sharing_ + (first_query + i) % sharing_;
      scales[i] = Numbers::convert_key(rotated(row, query_head, scratch.head), size_, scratch.queries + i * size_);
      out[i] = op_.out + (size_t(row) * op_.heads + query_head) * size_;
      prefetch_head(out[i]);
      prefetch_head(input(smaller(row + kTileRows / sharing_, span.first_row + span.rows - 1), query_head));
    }

    for (int block = 0; block < blocks; ++block) {
      const HeadBlock cache = read(block);
      const Word* next = block + 1 < blocks ? read(block + 1).keys : read(0).values;
      for (int slot = 0; slot < kBlockKeys; slot += kPanel) {
        prefetch(cache.key_scales + slot);
        prefetch(cache.value_scales + slot);
        Panel sums[kRows];
        clear(sums);
        const Word *keys = cache.keys + slot * words_, *ahead = next + slot * words_;
        if (words_ == kUsualWords) {
          accumulate<kUsualWords>(sums, scratch.queries, kUsualWords * kPerWord, keys, ahead);
        } else {
          for (int word = 0; word < words_; word += kLanes) {
            accumulate<kLanes>(sums, scratch.queries + word * kPerWord, size_, keys + word * kPanel, ahead + word * kPanel);
          }
        }
        PAGERUSH_UNROLL
        for (int i = 0; i < kRows; ++i) {
          float* scores = scratch.scores + i * stride_ + block * kBlockKeys + slot;
          store(scores, mul(Numbers::widen(sums[i], 0), load(cache.key_scales + slot)));
          store(scores + kLanes, mul(Numbers::widen(sums[i], 1), load(cache.key_scales + slot + kLanes)));
        }
      }
    }

    for (int i = 0; i < kRows; ++i) {
      const int query = first_query + i;
      const float unit = scales[i] / sqrtf(float(size_));  // what a score of 1 stands for
      float* scores = scratch.scores + i * stride_;
      if (op_.grid.side) {
        const int place = query / sharing_;
        add_grid_bias(op_.grid, place, input(span.first_row + place, head * sharing_ + query % sharing_), size_,
                      1 / unit, scores, scratch.line);
      }
      for (int key = span.window.prefix; key < view.place(oldest(query)); ++key) scores[key] = -INFINITY;
      for (int key = view.place(visible(query)); key < blocks * kBlockKeys; ++key) scores[key] = -INFINITY;
      const float rate = scales[i] * kLog2e / sqrtf(float(size_));
      Mass mass;
      scales[i] = softmax(span, head, view, rate, scores, scratch.weights + i * kBlockKeys, mass);
      kept[i] = 0;
      if (stretch) {
        const float top = larger(masses[i].top, mass.top);
        const auto total = [&](Mass part) { return part.total * first(power_of_two<true>(splat((part.top - top) * rate))); };
        const float earlier = total(masses[i]), latest = total(mass);
        mass = {top, earlier + latest};
        kept[i] = earlier / mass.total;
        scales[i] *= latest / mass.total;
      }
      masses[i] = mass;
    }

    for (int start = 0; start < size_; start += kPanel) {
      Panel sums[kRows];
      clear(sums);
      for (int block = 0; block < blocks; ++block) {
        const Word* values = read(block).values + start * kBlockWords;
        const Word* next = read(smaller(block + 2, blocks - 1)).values + start * kBlockWords;
        accumulate<kBlockWords>(sums, scratch.weights + block * kTileRows * kBlockKeys, kBlockKeys, values, next);
      }
      PAGERUSH_UNROLL
      for (int i = 0; i < kRows; ++i) {
        PAGERUSH_UNROLL
        for (int half = 0; half < 2; ++half) {
          float* result = out[i] + start + half * kLanes;
          const Floats latest = mul(Numbers::widen(sums[i], half), splat(scales[i]));
          store(result, stretch ? mul_add(load(result), splat(kept[i]), latest) : latest);
        }
      }
    }
  }

  // Turns one row of scores into weights for the stored values, and returns the scale of their weighted sum.
  float softmax(const Span& span, int head, const View& view, float scale, float* scores, Element* weights,
                Mass& mass) const {
    const int blocks = view.blocks, padded = blocks * kBlockKeys;
    Floats tops[4] = {load(scores), load(scores), load(scores), load(scores)};
    for (int i = 0; i < padded; i += 4 * kLanes) {
      for (int j = 0; j < 4; ++j) tops[j] = max(tops[j], load(scores + i + j * kLanes));
    }
    const Floats top = splat(max_lanes(max(max(tops[0], tops[1]), max(tops[2], tops[3]))));

    Floats total = splat(0.0f), sum = splat(0.0f), peak = splat(0.0f);
    for (int block = 0; block < blocks; ++block) {
      const float* value_scales = head_block(span, head, view.block(block)).value_scales;
      float* block_scores = scores + block * kBlockKeys;
      PAGERUSH_UNROLL
      for (int i = 0; i < kBlockKeys; i += kLanes) {
        const Floats weight = power_of_two<Numbers::kExact>(mul(sub(load(block_scores + i), top), splat(scale)));
        const Floats scaled = mul(weight, load(value_scales + i));
        total = add(total, weight);
        sum = add(sum, scaled);
        peak = max(peak, scaled);
        store(block_scores + i, scaled);
      }
    }
    const float step = Numbers::weight_step(max_lanes(peak), sum_lanes(sum));
    for (int block = 0; block < blocks; ++block) {
      Numbers::convert(scores + block * kBlockKeys, kBlockKeys, step, weights + block * kTileRows * kBlockKeys);
    }
    mass = {first(top), sum_lanes(total)};
    return step / mass.total;
  }

  const Attention op_;
  const int size_, words_, sharing_;
  int stride_ = 0;
  float* scratch_ = nullptr;
  size_t scratch_floats_ = 0;
};

inline void attend(Pool& pool, const Attention& op) {
  if (op.exact) return AttentionJob<FloatAttention>(op).run(pool);
  AttentionJob<IntegerAttention>(op).run(pool);
}

}  // namespace pagerush::PAGERUSH_TARGET
