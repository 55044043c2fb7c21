// The GEMM driver: a matmul, fused with the norm before it and the bias, activation and residual after it.
//
// Inputs are first laid out in tiles of rows. Then each task takes a block of tiles, which stays in the L2
// cache, through a range of panels. A decoding step is the case of one block, where every weight is read once.
// An MoE layer is many such matmuls of a few rows each. One pool job prepares all their inputs, and one multiplies.
#pragma once

#include "affine_tiles.h"
#include "norm.h"
#include "sparse_gemm.h"
#include "tiles.h"
#include "vector_gemm.h"

#ifdef PAGERUSH_AMX
#include "amx_gemm.h"
#endif

namespace pagerush::PAGERUSH_TARGET {

// A row of input after its norm, with zeros up to a whole group. It may be written to `scratch`.
inline const float* input_row(const Linear& op, int row, float* scratch) {
  const int width = op.matrix->inputs, padded = op.matrix->groups * kGroup;
  const float* x = op.x + size_t(op.sources ? op.sources[row] : row) * width;
  if (!op.norm && width == padded) return x;
  if (op.norm) {
    normalize_row(*op.norm, x, width, scratch);
  } else {
    memcpy(scratch, x, width * sizeof(float));
  }
  memset(scratch + width, 0, (padded - width) * sizeof(float));
  return scratch;
}

template <class Gemm>
inline void run_linear(Pool& pool, const Linear* ops, int count) {
  const Matrix& shape = *ops->matrix;
  const int threads = pool.threads(), padded = shape.groups * kGroup, tile_rows = Gemm::kHeight / shape.passes;
  const auto share = [](int total, int part, int parts) { return static_cast<int>(int64_t{total} * part / parts); };
  const auto tiles = [&](const Linear& op) { return ceil_div(op.rows, tile_rows); };
  const size_t tile_bytes = Gemm::tile_bytes(shape);
  size_t all_tiles = 0;
  for (int i = 0; i < count; ++i) all_tiles += tiles(ops[i]);
  std::byte* inputs = pool.shared_scratch(all_tiles * tile_bytes);
  auto* scratch = reinterpret_cast<float*>(pool.thread_scratch(padded * sizeof(float)));

  // Runs body(op, its GEMM, piece, thread) for pieces(op) pieces of every op.
  const auto for_pieces = [&](const auto& pieces, const auto& body) {
    int tasks = 0;
    for (int i = 0; i < count; ++i) tasks += pieces(ops[i]);
    pool.run(tasks, [&](int task, int thread) {
      const Linear* op = ops;
      std::byte* own = inputs;
      for (; task >= pieces(*op); ++op) {
        task -= pieces(*op);
        own += tiles(*op) * tile_bytes;
      }
      body(*op, Gemm(*op, own), task, thread);
    });
  };

  constexpr int kLeastPrepared = 12;  // rows in a task. Fewer are done sooner than another thread could join in.
  const auto preparers = [&](const Linear& op) { return smaller(ceil_div(op.rows * shape.passes, kLeastPrepared), 8 * threads); };
  for_pieces(preparers, [&](const Linear& op, const Gemm& gemm, int piece, int thread) {
    const int pieces = preparers(op);
    for (int row = share(op.rows, piece, pieces); row < share(op.rows, piece + 1, pieces); ++row) {
      gemm.prepare(row, input_row(op, row, scratch + thread * padded));
    }
  });

  // A few rows stream best as one long range per thread. Longer jobs are cut finer, to even out the threads.
  const int block_tiles = larger<int>(4, Gemm::kBlockBytes / tile_bytes);
  const bool is_short = count > 1 || all_tiles * shape.groups * shape.panels < 8192;
  const auto blocks = [&](const Linear& op) { return ceil_div(tiles(op), block_tiles); };
  const auto ranges = [&](int blocks) {
    return smaller(shape.panels, ceil_div((is_short ? 1 : Gemm::kTasksPerThread) * threads, blocks));
  };
  for_pieces([&](const Linear& op) { return blocks(op) * ranges(blocks(op)); },
             [&](const Linear& op, const Gemm& gemm, int piece, int) {
               const int down = blocks(op), across = ranges(down), block = piece / across, range = piece % across;
               gemm.multiply(share(tiles(op), block, down), share(tiles(op), block + 1, down),
                             share(shape.panels, range, across), share(shape.panels, range + 1, across));
             });
}

inline void linear(Pool& pool, const Linear* ops, int count) {
  switch (ops->matrix->format) {
    case Format::kFloat32:
      if (ops->matrix->sparse) return run_linear<SparseGemm<Format::kFloat32>>(pool, ops, count);
      return run_linear<VectorGemm<FloatTiles<Format::kFloat32>>>(pool, ops, count);
    case Format::kBfloat16:
      if (ops->matrix->sparse) return run_linear<SparseGemm<Format::kBfloat16>>(pool, ops, count);
      return run_linear<VectorGemm<FloatTiles<Format::kBfloat16>>>(pool, ops, count);
#ifdef PAGERUSH_AMX
    case Format::kInt8:
      return run_linear<AmxGemm<Int8Squares>>(pool, ops, count);
    case Format::kBfloat16Pairs:
      return run_linear<AmxGemm<Bfloat16Squares>>(pool, ops, count);
#else
    case Format::kInt8:
      if (ops->matrix->parts == 2) return run_linear<VectorGemm<HalvedInt8Tiles>>(pool, ops, count);
      return run_linear<VectorGemm<Int8Tiles>>(pool, ops, count);
    case Format::kBfloat16Pairs:  // only AMX packs it
#endif
    case Format::kInt16:
      return run_linear<VectorGemm<Int16Tiles>>(pool, ops, count);
    case Format::kAffine:
      if (ops->matrix->parts == 2) return run_linear<VectorGemm<AffineTiles<2>>>(pool, ops, count);
      return run_linear<VectorGemm<AffineTiles<1>>>(pool, ops, count);
  }
}

}  // namespace pagerush::PAGERUSH_TARGET
