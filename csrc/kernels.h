// What the kernels take and how their data is laid out. kernels/ implements this once per instruction set.
//
// Contract: the result for a row depends only on that row (and, in attention, on the keys that it sees), never
// on the rows beside it or on the number of threads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pool.h"

namespace pagerush {

constexpr int kMostLanes = 16;  // in any target's vector; the sizes of heads are multiples of it
constexpr int kGroup = 64;      // inputs that share a quantisation scale
constexpr int kLongestRun = 4;  // of groups that share one
constexpr int kBlockKeys = 64;  // positions in one block of a KV cache
constexpr int kMostSparseInputs = 1 << 16;

// kBfloat16Pairs is what AMX has in place of kInt16, for weights that are bfloat16.
enum class Format { kFloat32, kBfloat16, kInt8, kInt16, kAffine, kBfloat16Pairs };
enum class Activation { kNone, kGeluTanh, kSwiglu, kGelu, kQuickGelu };

// A weight matrix as [panel][group]. For kSwiglu, a panel is a vector of gate columns and then their up columns.
struct Matrix {
  Format format;
  Activation activation;
  int passes;  // integer formats: each pass after the first multiplies the activations' remaining rounding error
  int bits;    // of a stored weight; 4, 6 or 8 if affine
  int parts;   // 2 if each half of a group is summed by itself, as for affine scales of 32 inputs or finer 16-bit sums
  int run;     // groups that share their scales, which divides `groups`; above 1 only for int8 with wide dots
  int panel;   // columns, as the target has it
  int inputs, outputs, groups, panels;
  std::byte* data;
  float* scales;  // int8 and int16 only: one per packed column
  float* bias;    // one per packed column
  bool sparse = false;  // float32 and bfloat16 only: inputs that are close to zero are skipped
};

// The bytes that hold one group of inputs for one panel: the weights, then rows of words that scale them.
constexpr size_t group_bytes(const Matrix& matrix) {
  const int scale_rows = matrix.format == Format::kInt8 ? 1 : matrix.format == Format::kAffine ? 2 * matrix.parts : 0;
  return size_t(matrix.panel) * (kGroup * matrix.bits / 8 + 4 * scale_rows);
}

// One output's weights as a checkpoint holds them: weight k is scale * q + bias, with the quantised value q at bit
// k * bits of a little-endian stream, and a scale and a bias for each run of `group` weights.
struct AffineRow {
  const uint8_t* qvalues;
  const float *scales, *biases;
};

// Quantises weights into AffineRows.
struct Quantize {
  const void* weights;  // [rows, inputs]
  Format format;
  int rows, inputs, bits, group;
  bool narrow_scales;  // scales and biases must be exact in bfloat16
  uint8_t* qvalues;
  float *scales, *biases;
};

struct Norm {
  const float* weight;
  const float* bias;  // may be null
  float epsilon;
  bool centred;  // LayerNorm if true, RMSNorm if not
};

// out = activation(norm(x) * matrix + bias) + residual
struct Linear {
  const float* x;
  int rows;
  const Matrix* matrix;
  const Norm* norm;       // may be null
  const float* residual;  // may be null
  float* out;
  const int* sources = nullptr;  // if not null, the row of x that each row reads
};

// The bytes of one head's keys, values and their scales in one block of a KV cache.
constexpr size_t head_block_bytes(int head_size, bool exact) {
  return size_t{kBlockKeys} * (2 * head_size * (exact ? 4 : 2) + 2 * sizeof(float));
}

// A query sees the first `prefix` positions and the latest `size`, itself included. The blocks that follow the
// prefix's take turns in a ring.
struct Window {
  int prefix = 1 << 30, size = 0, ring_blocks = 0;  // by default, the prefix is everything
};

// The rows of one sequence in a ragged batch. Its KV cache is [block][layer][KV head].
struct Span {
  std::byte* cache;
  size_t block_stride;
  int first_row, rows;
  int cached;  // positions that come before these rows
  Window window{};
};

// Each span is a square of side x side places. A score gains the query's product with one row of each table,
// chosen by how far the key lies above, and to the left.
struct Grid {
  int side = 0;
  const float *vertical = nullptr, *horizontal = nullptr;  // [2 * side - 1, head size]
};

// Stores each row's key and value in its span's KV cache, then attends.
struct Attention {
  const float* qkv;  // [rows, (heads + 2 * kv_heads) * head_size]
  int heads, kv_heads, head_size;
  bool exact;  // float32 throughout; otherwise 16-bit integers with float32 softmax
  bool causal;
  const float *cos, *sin;  // [rows, head_size / 2], or null for no rotation
  const Span* spans;
  int span_count, layer;
  float* out;  // [rows, heads * head_size]
  Grid grid;
  bool bytes = false;  // 8-bit integers are enough, where the target gains by them
};

constexpr int kTaps = 4;  // of the delta rule's convolution

// One sequence's rows, and the slots of its state for one layer. recurrence.py describes both.
struct DeltaSpan {
  const float* source;
  float* target;
  int first_row, rows, replay, keep;
};

struct Delta {
  const float* x;  // [rows, width()]
  int key_heads, value_heads, key_size, value_size;
  const float *taps, *rates, *shifts;
  Norm norm;
  const DeltaSpan* spans;
  int span_count;
  float* out;  // [rows, value_heads * value_size]

  constexpr ptrdiff_t channels() const { return 2 * key_heads * key_size + value_heads * value_size; }
  constexpr ptrdiff_t width() const { return channels() + value_heads * (value_size + 2); }
};

// Recomputes each row's highest logits from the unquantised table.
struct Rescore {
  const float* x;  // [rows, inputs]
  int rows, inputs, outputs;
  const void* table;  // [outputs, inputs]
  Format table_format;
  float* logits;  // [rows, outputs]
};

struct MapKernels;  // maps.h

struct Kernels {
  const char* name;
  int panel;       // output columns packed together: two vectors
  bool wide_dots;  // products of bytes are summed in 32 bits, so one pass uses all 8 bits of both operands
  bool amx;
  // `columns` points to the weights of each packed column, or is null where a column is padding.
  void (*pack)(Pool&, const Matrix&, const void* const* columns, Format source);
  void (*pack_affine)(Pool&, const Matrix&, const AffineRow* columns, int bits, int group);
  void (*quantize)(Pool&, const Quantize&);
  // Runs several matmuls at once. Their matrices must have the same shape and format.
  void (*linear)(Pool&, const Linear* ops, int count);
  void (*normalize)(Pool&, const Norm&, const float* x, int rows, int width, float* out);
  void (*attend)(Pool&, const Attention&);
  void (*rescore)(Pool&, const Rescore&);
  void (*delta_rule)(Pool&, const Delta&);
  void (*gate)(Pool&, const float* x, const float* gates, int rows, int width, float* out);
  // Takes each head of the queries and keys through its norm, and copies the values.
  void (*normalize_heads)(Pool&, const Attention&, const Norm& queries, const Norm& keys, int rows);
  const MapKernels* maps;
};

// The targets that this processor can run, fastest first, ending with null.
const Kernels* const* supported_targets();

}  // namespace pagerush
