// GEMM in AMX's tile registers. A tile of 32 rows stays in the L1 cache while a chunk of panels streams past it from
// the L2 cache, and the next chunk is fetched from memory meanwhile.
#pragma once

#include "amx_square.h"
#include "epilogue.h"
#include "int8_wide.h"

namespace pagerush::PAGERUSH_TARGET {

// int8_wide.h's arithmetic. A tile is [group][row], and then its scales as [run][row].
struct Int8Squares {
  static size_t tile_bytes(const Matrix& matrix) { return matrix.groups * kLeftBytes + matrix.groups / matrix.run * kPanelLine; }

  static void prepare(const float* x, const Matrix& matrix, std::byte* tile, int row) {
    auto* scales = reinterpret_cast<float*>(tile + matrix.groups * kLeftBytes);
    const int run = matrix.run;
    for (int start = 0; start < matrix.groups; start += run, scales += kSquare) {
      alignas(kLine) float mixed[kLongestRun * kGroup];
      for (int group = 0; group < run; ++group) hadamard(x + (start + group) * kGroup, mixed + group * kGroup);
      for (int line = row; line < row + matrix.passes; ++line) {
        const float step = scales[line] = byte_step(mixed, run);
        for (int group = 0; group < run; ++group) {
          auto* bytes = reinterpret_cast<int8_t*>(tile + (start + group) * kLeftBytes + line * kLine);
          round_group(mixed + group * kGroup, step, bytes, matrix.passes > 1 ? mixed + group * kGroup : nullptr);
        }
      }
    }
  }

  // A run's sums are scaled, a few rows at a time, among the next run's products, which do not use the vector units.
  template <int kRows, class Fetch>
  static void multiply(const std::byte* tile, const std::byte* weights, const Matrix& matrix, int rows, Fetch& fetch,
                       Square& out) {
    using Sums = SquareSums<kRows>;
    alignas(kLine) int32_t products[kSquare][kPanel];
    const int run = matrix.run, runs = matrix.groups / run, slice = ceil_div(rows, run);
    const auto* row_scales = reinterpret_cast<const float*>(tile + matrix.groups * kLeftBytes);
    Floats left = splat(0.0f), right = left;  // the columns' scales
    const auto scale = [&](int index, int start, int end) {
      for (int row = start; row < end; ++row) {
        const Floats own = splat(row_scales[index * kSquare + row]), zero = splat(0.0f);
        float* total = out[row];
        store(total, mul_add(mul(to_floats(load(products[row])), left), own, index ? load(total) : zero));
        store(total + kLanes, mul_add(mul(to_floats(load(products[row] + kLanes)), right), own, index ? load(total + kLanes) : zero));
      }
    };
    for (int index = 0; index < runs; ++index) {
      Sums::clear();
      for (int group = 0; group < run; ++group, tile += kLeftBytes, weights += kStoredWords * 4) {
        Sums::template add<Format::kInt8, false>(tile, weights);
        fetch();
        if (index) scale(index - 1, group * slice, smaller(rows, (group + 1) * slice));
      }
      Sums::store(products);
      left = load(reinterpret_cast<const float*>(weights) - kPanel);
      right = load(reinterpret_cast<const float*>(weights) - kLanes);
    }
    scale(runs - 1, 0, rows);
  }
};

// The checkpoint's bfloat16 weights, and each activation as the sum of two bfloat16s, which keeps 16 bits of it.
// A tile is [32 inputs][the first or the second of those][row].
struct Bfloat16Squares {
  static size_t tile_bytes(const Matrix& matrix) { return matrix.groups * 4 * kLeftBytes; }

  static void prepare(const float* x, const Matrix& matrix, std::byte* tile, int row) {
    for (int i = 0; i < matrix.groups * kGroup; i += kHalvesInLine, tile += 2 * kLeftBytes) {
      const Floats low = load(x + i), high = load(x + i + kLanes);
      auto* line = reinterpret_cast<int32_t*>(tile + row * kLine);
      store(line, to_bfloat16(truncated(low), truncated(high)));
      store(line + kLeftBytes / 4, to_bfloat16(sub(low, truncated(low)), sub(high, truncated(high))));
    }
  }

  template <int kRows, class Fetch>
  static void multiply(const std::byte* tile, const std::byte* weights, const Matrix& matrix, int, Fetch& fetch, Square& out) {
    using Sums = SquareSums<kRows>;
    Sums::clear();
    for (int group = 0; group < matrix.groups; ++group) {
      for (int half = 0; half < 2; ++half, tile += 2 * kLeftBytes, weights += kRightBytes) {
        Sums::template add<Format::kBfloat16, false>(tile, weights);
        Sums::template add<Format::kBfloat16, false>(tile + kLeftBytes, nullptr);
      }
      fetch();
    }
    Sums::store(out);
  }
};

// Fetches a range of weights into the L2 cache a block at a time, taking the lines of a block's four parts in turn.
// Memory serves four streams a third faster than one.
class Streams {
  static constexpr size_t kStreams = 4, kPartLines = 128, kBlockLines = kStreams * kPartLines;
  static constexpr size_t kPage = 4096;  // parts start on one, as the hardware prefetcher's streams do

 public:
  static constexpr int kLeadLines = kBlockLines + kPage / kLine;  // by which fetching must precede reading

  Streams(const std::byte* start, const std::byte* end)
      : start_(reinterpret_cast<uintptr_t>(start) / kPage * kPage), end_(reinterpret_cast<uintptr_t>(end)) {}

  void fetch(int lines) {
    for (; lines > 0; --lines, ++count_) {
      const size_t line = count_ / kBlockLines * kBlockLines + count_ % kStreams * kPartLines + count_ / kStreams % kPartLines;
      if (const uintptr_t at = start_ + line * kLine; at < end_) prefetch_to_l2(reinterpret_cast<const void*>(at));
    }
  }

 private:
  uintptr_t start_, end_;
  size_t count_ = 0;
};

template <class Squares>
class AmxGemm {
 public:
  static constexpr int kHeight = kSquare;
  // The L2 cache has 2 MB, for a block, two chunks, and what passes through.
  static constexpr int kBlockBytes = 850 << 10, kChunkBytes = 220 << 10;
  static constexpr int kTasksPerThread = 2;  // each task reads its block again, which costs more beside fast products
  static size_t tile_bytes(const Matrix& matrix) { return Squares::tile_bytes(matrix); }

  AmxGemm(const Linear& op, std::byte* inputs)
      : matrix_(*op.matrix), epilogue_(op), rows_(op.rows), tile_rows_(kSquare / matrix_.passes), inputs_(inputs) {}

  void prepare(int row, const float* x) const {
    Squares::prepare(x, matrix_, tile_inputs(row / tile_rows_), row % tile_rows_ * matrix_.passes);
  }

  void multiply(int first_tile, int end_tile, int first_panel, int end_panel) const {
    const TileRegisters registers;
    const int tiles = end_tile - first_tile, lines = ceil_div(static_cast<int>(group_bytes(matrix_)) / kLine, tiles);
    const size_t panel_bytes = matrix_.groups * group_bytes(matrix_);
    const int chunk = tiles == 1 ? 1 : larger<int>(1, kChunkBytes / panel_bytes);
    const std::byte* const last = matrix_.data + end_panel * panel_bytes;
    Streams ahead(matrix_.data + first_panel * panel_bytes, last);
    if (tiles == 1) ahead.fetch(Streams::kLeadLines);
    for (int start = first_panel; start < end_panel; start += chunk) {
      const int end = smaller(end_panel, start + chunk);
      if (tiles > 1) ahead = Streams(matrix_.data + end * panel_bytes, last);
      for (int tile = first_tile; tile < end_tile; ++tile) {
        const int first_row = tile * tile_rows_, rows = smaller(tile_rows_, rows_ - first_row);
        const int fetched_rows = ceil_div(rows, matrix_.groups);
        for (int panel = start; panel < end; ++panel) {
          int row = first_row;
          const auto fetch = [&] {
            ahead.fetch(lines);
            for (int i = 0; i < fetched_rows && row < first_row + rows; ++i) epilogue_.fetch(row++, panel);
          };
          alignas(kLine) Square sums;
          const std::byte* weights = matrix_.data + panel * panel_bytes;
          if (const int used = rows * matrix_.passes; used > kLanes) {
            Squares::template multiply<kSquare>(tile_inputs(tile), weights, matrix_, used, fetch, sums);
          } else {
            Squares::template multiply<kLanes>(tile_inputs(tile), weights, matrix_, used, fetch, sums);
          }
          epilogue_.finish(sums, first_row, rows, panel);
        }
      }
    }
  }

 private:
  std::byte* tile_inputs(int tile) const { return inputs_ + tile * tile_bytes(matrix_); }

  const Matrix matrix_;
  const Epilogue epilogue_;
  const int rows_, tile_rows_;
  std::byte* const inputs_;
};

}  // namespace pagerush::PAGERUSH_TARGET
