// A linear layer with its norm before it and its bias, activation and residual after it.
//
// Inputs are first laid out as [tile][group][row]. Then each task takes a block of tiles, which stays in the L2
// cache, through a range of panels. A decoding step is the case of one block, where every weight is read once.
// Routed experts are many such layers, each with a few rows, which share the pool's two rounds.
#pragma once

#include "affine_tiles.h"
#include "norm.h"

namespace pagerush::PAGERUSH_TARGET {

constexpr int kBlockBytes = 128 << 10;  // a quarter of Zen 3's L2 cache, and half of the smallest in use

template <class Tiles>
class LinearJob {
  using Group = typename Tiles::Group;

 public:
  LinearJob(const Linear& op, Group* inputs)
      : op_(op), matrix_(*op.matrix), tile_rows_(kTileRows / matrix_.passes), tiles_(tiles(op)), inputs_(inputs) {}

  static void run(Pool& pool, const Linear* ops, int count) {
    const Matrix& shape = *ops->matrix;
    const int threads = pool.threads(), padded = shape.groups * kGroup;
    const size_t tile_groups = shape.groups * kTileRows;
    size_t all_tiles = 0;
    for (int i = 0; i < count; ++i) all_tiles += tiles(ops[i]);
    auto* inputs = reinterpret_cast<Group*>(pool.shared_scratch(all_tiles * tile_groups * sizeof(Group)));
    auto* scratch = reinterpret_cast<float*>(pool.thread_scratch(padded * sizeof(float)));

    // Runs body(job, piece, thread) for pieces(op) pieces of every op.
    const auto for_pieces = [&](const auto& pieces, const auto& body) {
      int tasks = 0;
      for (int i = 0; i < count; ++i) tasks += pieces(ops[i]);
      pool.run(tasks, [&](int task, int thread) {
        const Linear* op = ops;
        Group* own = inputs;
        for (; task >= pieces(*op); ++op) {
          task -= pieces(*op);
          own += tiles(*op) * tile_groups;
        }
        body(LinearJob(*op, own), task, thread);
      });
    };

    const auto preparers = [&](const Linear& op) { return smaller(ceil_div(tiles(op), 2), 8 * threads); };
    for_pieces(preparers, [&](const LinearJob& job, int piece, int thread) {
      const int pieces = preparers(job.op_);
      const int end = smaller(job.op_.rows, share(job.tiles_, piece + 1, pieces) * job.tile_rows_);
      for (int row = share(job.tiles_, piece, pieces) * job.tile_rows_; row < end; ++row) {
        job.prepare(row, scratch + thread * padded);
      }
    });

    // A few rows stream best as one long range per thread. Longer jobs are cut finer, to even out the threads.
    const int block_tiles = larger<int>(4, kBlockBytes / (tile_groups * sizeof(Group)));
    const bool is_short = count > 1 || all_tiles * shape.groups * shape.panels < 8192;
    const auto blocks = [&](const Linear& op) { return ceil_div(tiles(op), block_tiles); };
    const auto ranges = [&](int blocks) { return smaller(shape.panels, ceil_div((is_short ? 1 : 16) * threads, blocks)); };
    for_pieces([&](const Linear& op) { return blocks(op) * ranges(blocks(op)); },
               [&](const LinearJob& job, int piece, int) {
                 const int down = blocks(job.op_), across = ranges(down), block = piece / across, range = piece % across;
                 job.multiply(share(job.tiles_, block, down), share(job.tiles_, block + 1, down),
                              share(shape.panels, range, across), share(shape.panels, range + 1, across));
               });
  }

 private:
  static int share(int total, int part, int parts) { return static_cast<int>(int64_t{total} * part / parts); }
  static int tiles(const Linear& op) { return ceil_div(op.rows * op.matrix->passes, kTileRows); }
  Group* tile_inputs(int tile) const { return inputs_ + size_t(tile) * matrix_.groups * kTileRows; }

  void prepare(int row, float* scratch) const {
    const int width = matrix_.inputs, padded = matrix_.groups * kGroup;
    const float* x = op_.x + size_t(op_.sources ? op_.sources[row] : row) * width;
    if (op_.norm || width < padded) {
      if (op_.norm) {
        normalize_row(*op_.norm, x, width, scratch);
      } else {
        memcpy(scratch, x, width * sizeof(float));
      }
      memset(scratch + width, 0, (padded - width) * sizeof(float));
      x = scratch;
    }
    Group* out = tile_inputs(row / tile_rows_) + row % tile_rows_ * matrix_.passes;
    for (int group = 0; group < matrix_.groups; ++group) {
      Tiles::prepare(x + group * kGroup, matrix_, out + group * kTileRows);
    }
  }

  void multiply(int first_tile, int end_tile, int first_panel, int end_panel) const {
    const size_t panel_bytes = matrix_.groups * group_bytes(matrix_);
    const int lines = ceil_div(static_cast<int>(group_bytes(matrix_)) / kLine, end_tile - first_tile);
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
          Tiles::template multiply<decltype(height)::value>(tile_inputs(tile), weights, matrix_, ahead, sums);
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
        for (int pass = 1; pass < matrix_.passes; ++pass) sum = add(sum, load(sums[row * matrix_.passes + pass] + lane));
        if (matrix_.scales) sum = mul(sum, load(matrix_.scales + column));
        values[half] = activate(matrix_.activation, add(sum, load(matrix_.bias + column)));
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
  const int tile_rows_, tiles_;
  Group* const inputs_;
};

inline void linear(Pool& pool, const Linear* ops, int count) {
  switch (ops->matrix->format) {
    case Format::kFloat32:
      return LinearJob<FloatTiles<Format::kFloat32>>::run(pool, ops, count);
    case Format::kBfloat16:
      return LinearJob<FloatTiles<Format::kBfloat16>>::run(pool, ops, count);
    case Format::kInt8:
      return LinearJob<Int8Tiles>::run(pool, ops, count);
    case Format::kInt16:
      return LinearJob<Int16Tiles>::run(pool, ops, count);
    case Format::kAffine:
      if (ops->matrix->parts == 2) return LinearJob<AffineTiles<2>>::run(pool, ops, count);
      return LinearJob<AffineTiles<1>>::run(pool, ops, count);
  }
}

}  // namespace pagerush::PAGERUSH_TARGET
