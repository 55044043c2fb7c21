// The GEMM driver: a matmul, fused with the norm before it and the bias, activation and residual after it.
//
// Inputs are first laid out as [tile][group][row]. Then each task takes a block of tiles, which stays in the L2
// cache, through a range of panels. A decoding step is the case of one block, where every weight is read once.
// An MoE layer is many such matmuls of a few rows each. One pool job prepares all their inputs, and one multiplies.
#pragma once

#include "affine_tiles.h"
#include "norm.h"
#include "tiles.h"

namespace pagerush::PAGERUSH_TARGET {

// A quarter of Zen 3's L2 cache, and half of the smallest in use. On Zen 3, 64 and 256 KB are within 1% of it.
constexpr int kBlockBytes = 128 << 10;
constexpr int kStreams = 4, kAheadBytes = 512;  // on Zen 3, more streams or other prefetch distances gain nothing

template <class Tiles>
class LinearJob {
  using Group = typename Tiles::Group;
  using Ahead = typename Tiles::Ahead;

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
    const auto ranges = [&](int blocks) { return smaller(shape.panels, ceil_div((is_short ? 1 : 48) * threads, blocks)); };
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
    for (int group = 0; group < matrix_.groups; group += matrix_.run) {
      Tiles::prepare(x + group * kGroup, matrix_, out + group * kTileRows);
    }
  }

  void multiply(int first_tile, int end_tile, int first_panel, int end_panel) const {
    if constexpr (!Ahead::kSuitsOneTile) {
      if (tiles_ == 1) {
        return with_rows(op_.rows * matrix_.passes, [&](auto height) { stream<decltype(height)::value>(first_panel, end_panel); });
      }
    }
    const size_t panel_bytes = matrix_.groups * group_bytes(matrix_);
    for (int panel = first_panel; panel < end_panel; ++panel) {
      const std::byte* weights = matrix_.data + panel * panel_bytes;
      Ahead ahead(panel + 1 < end_panel ? weights + panel_bytes : nullptr, matrix_, end_tile - first_tile);
      for (int tile = first_tile; tile < end_tile; ++tile) {
        const int first_row = tile * tile_rows_, rows = smaller(tile_rows_, op_.rows - first_row);
        for (int row = first_row; row < first_row + rows; ++row) {
          for (int column = 0; column < kPanel; column += kLine / sizeof(float)) {
            prefetch(op_.out + offset(row, panel) + column);
            if (op_.residual) prefetch(op_.residual + offset(row, panel) + column);
          }
        }
        alignas(kLine) TileSums sums;
        with_rows(rows * matrix_.passes, [&](auto height) {
          constexpr int kRows = decltype(height)::value;
          clear<kRows>(sums);
          Tiles::template multiply<kRows>(tile_inputs(tile), weights, matrix_.groups, matrix_, ahead, sums);
        });
        finish(sums, first_row, rows, panel);
      }
    }
  }

  // A step of one tile is memory-bound, and memory serves several distant streams faster than one. So the panels are
  // cut into kStreams ranges that are multiplied in turn, a group at a time, with their prefetches interleaved.
  // A step of more than one tile gains nothing from this.
  template <int kRows>
  void stream(int first_panel, int end_panel) const {
    const int length = ceil_div(end_panel - first_panel, kStreams), bytes = static_cast<int>(group_bytes(matrix_));
    const size_t panel_bytes = size_t(matrix_.groups) * bytes, apart = length * panel_bytes;
    for (int panel = first_panel; panel < first_panel + length; ++panel) {
      const int streams = ceil_div(end_panel - panel, length);
      alignas(kLine) TileSums sums[kStreams];
      for (int stream = 0; stream < streams; ++stream) clear<kRows>(sums[stream]);
      size_t aheads[kStreams];  // a stream that has ended repeats the one before
      for (int stream = 0; stream < kStreams; ++stream) aheads[stream] = smaller(stream, streams - 1) * apart + kAheadBytes;
      const int turn = ceil_div(bytes / kLine, streams) * kLine;
      const std::byte* weights = matrix_.data + panel * panel_bytes;
      for (int group = 0; group < matrix_.groups; ++group, weights += bytes) {
        for (int stream = 0; stream < streams; ++stream) {
          for (int line = stream * turn; line < smaller(bytes, (stream + 1) * turn); line += kLine) {
            for (const size_t ahead : aheads) prefetch(weights + ahead + line);
          }
          Ahead none(nullptr, matrix_, 1);
          Tiles::template multiply<kRows>(inputs_ + group * kTileRows, weights + stream * apart, 1, matrix_, none,
                                          sums[stream]);
        }
      }
      for (int stream = 0; stream < streams; ++stream) finish(sums[stream], 0, op_.rows, panel + stream * length);
    }
  }

  int panel_outputs() const { return matrix_.activation == Activation::kSwiglu ? kLanes : kPanel; }
  size_t offset(int row, int panel) const { return size_t(row) * matrix_.outputs + panel * panel_outputs(); }

  // The epilogue. Each stage covers the whole tile, so it branches once and the rows' dependency chains overlap.
  void finish(TileSums& sums, int first_row, int rows, int panel) const {
    const auto each_vector = [&](const auto& body) {
      for (int row = 0; row < rows; ++row) {
        store(sums[row], body(row, 0));
        store(sums[row] + kLanes, body(row, kLanes));
      }
    };
    const int passes = matrix_.passes;
    if (passes > 1) {
      each_vector([&](int row, int lane) {
        Floats sum = load(sums[row * passes] + lane);
        for (int pass = 1; pass < passes; ++pass) sum = add(sum, load(sums[row * passes + pass] + lane));
        return sum;
      });
    }
    const float *scales = matrix_.scales ? matrix_.scales + panel * kPanel : nullptr, *bias = matrix_.bias + panel * kPanel;
    const auto biased = [&](int row, int lane) {
      const Floats sum = load(sums[row] + lane);
      return add(scales ? mul(sum, load(scales + lane)) : sum, load(bias + lane));
    };
    const auto activated = [&](const auto& activation) {
      each_vector([&](int row, int lane) { return activation(biased(row, lane)); });
      write(first_row, rows, panel, [&](int row, int lane) { return load(sums[row] + lane); });
    };
    switch (matrix_.activation) {
      case Activation::kNone:
        return write(first_row, rows, panel, biased);
      case Activation::kSwiglu:
        return write(first_row, rows, panel, [&](int row, int) { return mul(silu(biased(row, 0)), biased(row, kLanes)); });
      case Activation::kGeluTanh:
        return activated([](Floats x) { return gelu_tanh(x); });
      case Activation::kGelu:
        return activated([](Floats x) { return gelu(x); });
      case Activation::kQuickGelu:
        return activated([](Floats x) { return quick_gelu(x); });
    }
  }

  template <class Value>
  void write(int first_row, int rows, int panel, const Value& value) const {
    const int width = matrix_.outputs, count = smaller(panel_outputs(), width - panel * panel_outputs());
    for (int lane = 0; lane < count; lane += kLanes) {
      float* out = op_.out + offset(first_row, panel) + lane;
      const float* residual = op_.residual ? op_.residual + offset(first_row, panel) + lane : nullptr;
      for (int row = 0, at = 0; row < rows; ++row, at += width) {
        const Floats values = value(row, lane);
        if (lane + kLanes <= count) {
          store(out + at, residual ? add(values, load(residual + at)) : values);
          continue;
        }
        float lanes[kLanes];
        store(lanes, values);
        for (int i = 0; i < count - lane; ++i) out[at + i] = residual ? lanes[i] + residual[at + i] : lanes[i];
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
