// A linear layer with its norm before it and its bias, activation and residual after it.
//
// Inputs are first laid out as [tile][group][row]. Then each task takes a block of tiles, which stays in the L2
// cache, through a range of panels. A decoding step is the case of one block, where every weight is read once.
#pragma once

#include "norm.h"
#include "tiles.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr int kBlockBytes = 128 << 10;  // a quarter of Zen 3's L2 cache, and half of the smallest in use

template <class Tiles>
class LinearJob {
  using Group = typename Tiles::Group;

 public:
  explicit LinearJob(const Linear& op)
      : op_(op),
        matrix_(*op.matrix),
        tile_rows_(kTileRows / matrix_.passes),
        tiles_(ceil_div(op.rows, tile_rows_)),
        tile_groups_(matrix_.groups * kTileRows) {}

  void run(Pool& pool) {
    const int tile_bytes = tile_groups_ * sizeof(Group);
    inputs_ = reinterpret_cast<Group*>(pool.shared_scratch(size_t(tiles_) * tile_bytes));
    const int padded = matrix_.groups * kGroup;
    auto* scratch = reinterpret_cast<float*>(pool.thread_scratch(padded * sizeof(float)));
    const int preparers = smaller(ceil_div(tiles_, 2), 8 * pool.threads());
    pool.run(preparers, [&](int task, int thread) {
      const int end = smaller(op_.rows, share(tiles_, task + 1, preparers) * tile_rows_);
      for (int row = share(tiles_, task, preparers) * tile_rows_; row < end; ++row) {
        prepare(row, scratch + thread * padded);
      }
    });

    // A few rows stream best as one long range per thread. Longer jobs are cut finer, to even out the threads.
    const int blocks = ceil_div(tiles_, larger(4, kBlockBytes / tile_bytes));
    const bool is_short = size_t(tiles_) * matrix_.groups * matrix_.panels < 8192;
    const int ranges = smaller(matrix_.panels, ceil_div((is_short ? 1 : 16) * pool.threads(), blocks));
    pool.run(blocks * ranges, [&](int task, int) {
      const int block = task / ranges, range = task % ranges;
      multiply(share(tiles_, block, blocks), share(tiles_, block + 1, blocks), share(matrix_.panels, range, ranges),
               share(matrix_.panels, range + 1, ranges));
    });
  }

 private:
  static int share(int total, int part, int parts) { return static_cast<int>(int64_t{total} * part / parts); }

  void prepare(int row, float* scratch) const {
    const int width = matrix_.inputs, padded = matrix_.groups * kGroup;
    const float* x = op_.x + size_t(row) * width;
    if (op_.norm || width < padded) {
      if (op_.norm) {
        normalize_row(*op_.norm, x, width, scratch);
      } else {
        memcpy(scratch, x, width * sizeof(float));
      }
      memset(scratch + width, 0, (padded - width) * sizeof(float));
      x = scratch;
    }
    Group* out = inputs_ + size_t(row / tile_rows_) * tile_groups_ + row % tile_rows_ * matrix_.passes;
    for (int group = 0; group < matrix_.groups; ++group) {
      Tiles::prepare(x + group * kGroup, matrix_.passes, out + group * kTileRows);
    }
  }

  void multiply(int first_tile, int end_tile, int first_panel, int end_panel) const {
    const size_t panel_bytes = matrix_.groups * group_bytes(matrix_.format);
    const int lines = ceil_div(static_cast<int>(group_bytes(matrix_.format)) / kLine, end_tile - first_tile);
    for (int panel = first_panel; panel < end_panel; ++panel) {
      const std::byte* weights = matrix_.data + panel * panel_bytes;
      Lookahead ahead{weights + panel_bytes, panel + 1 < end_panel ? lines : 0};
      for (int tile = first_tile; tile < end_tile; ++tile) {
        const int first_row = tile * tile_rows_, rows = smaller(tile_rows_, op_.rows - first_row);
        for (int row = first_row; row < first_row + rows; ++row) {
          prefetch(op_.out + offset(row, panel));
          if (op_.residual) prefetch(op_.residual + offset(row, panel));
        }
        alignas(kLine) TileSums sums;
        with_rows(rows * matrix_.passes, [&](auto height) {
          Tiles::template multiply<decltype(height)::value>(inputs_ + size_t(tile) * tile_groups_, weights,
                                                            matrix_.groups, ahead, sums);
        });
        finish(sums, first_row, rows, panel);
      }
    }
  }

  int panel_outputs() const { return matrix_.activation == Activation::kSwiglu ? kLanes : kPanel; }
  size_t offset(int row, int panel) const { return size_t(row) * matrix_.outputs + panel * panel_outputs(); }

  void finish(const TileSums& sums, int first_row, int rows, int panel) const {
    const int count = smaller(panel_outputs(), matrix_.outputs - panel * panel_outputs());
    for (int row = 0; row < rows; ++row) {
      Floats values[2];
      for (int half = 0; half < 2; ++half) {
        const int lane = half * kLanes, column = panel * kPanel + lane;
        Floats sum = load(sums[row * matrix_.passes] + lane);
        if (matrix_.passes == 2) sum = add(sum, load(sums[2 * row + 1] + lane));
        if (matrix_.scales) sum = mul(sum, load(matrix_.scales + column));
        sum = add(sum, load(matrix_.bias + column));
        values[half] = matrix_.activation == Activation::kGeluTanh ? gelu_tanh(sum) : sum;
      }
      if (matrix_.activation == Activation::kSwiglu) values[0] = mul(silu(values[0]), values[1]);

      const size_t start = offset(first_row + row, panel);
      float* out = op_.out + start;
      const float* residual = op_.residual ? op_.residual + start : nullptr;
      if (count % kLanes == 0) {
        store(out, residual ? add(values[0], load(residual)) : values[0]);
        if (count == kPanel) store(out + kLanes, residual ? add(values[1], load(residual + kLanes)) : values[1]);
      } else {
        float lanes[kPanel];
        store(lanes, values[0]);
        store(lanes + kLanes, values[1]);
        for (int i = 0; i < count; ++i) out[i] = residual ? lanes[i] + residual[i] : lanes[i];
      }
    }
  }

  const Linear op_;
  const Matrix matrix_;
  const int tile_rows_, tiles_, tile_groups_;
  Group* inputs_ = nullptr;
};

inline void linear(Pool& pool, const Linear& op) {
  switch (op.matrix->format) {
    case Format::kFloat32:
      return LinearJob<FloatTiles<Format::kFloat32>>(op).run(pool);
    case Format::kBfloat16:
      return LinearJob<FloatTiles<Format::kBfloat16>>(op).run(pool);
    case Format::kInt8:
      return LinearJob<Int8Tiles>(op).run(pool);
  }
}

}  // namespace pagerush::PAGERUSH_TARGET
