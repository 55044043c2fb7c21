// What the kernels take and how their data is laid out. kernels/ implements this once per instruction set.
//
// Contract: the result for a row depends only on that row (and, in attention, on the keys that it sees), never
// on the rows beside it or on the number of threads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pool.h"

namespace pagerush {

constexpr int kPanel = 16;      // output columns packed together: two vectors
constexpr int kGroup = 64;      // inputs that share a quantisation scale
constexpr int kBlockKeys = 64;  // positions in one block of an attention cache

enum class Format { kFloat32, kBfloat16, kInt8 };
enum class Activation { kNone, kGeluTanh, kSwiglu };

// The bytes that hold one group of inputs for one panel. Int8 has one more row, of scales.
constexpr size_t group_bytes(Format format) {
  return format == Format::kInt8 ? (kGroup + 4) * kPanel : kGroup * kPanel * (format == Format::kFloat32 ? 4 : 2);
}

// A weight matrix as [panel][group]. For kSwiglu, a panel is eight gate columns and then their eight up columns.
struct Matrix {
  Format format;
  Activation activation;
  int passes;  // int8 only: 2 also multiplies what rounding the activations left over
  int inputs, outputs, groups, panels;
  std::byte* data;
  float* scales;  // int8 only: one per packed column
  float* bias;    // one per packed column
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
};

// The bytes of one head's keys, values and their scales in one block of a cache.
constexpr size_t head_block_bytes(int head_size, bool exact) {
  return size_t{kBlockKeys} * (2 * head_size * (exact ? 4 : 2) + 2 * sizeof(float));
}

// The rows of one sequence in a ragged batch. Its cache is [block][layer][key head].
struct Span {
  std::byte* cache;
  size_t block_stride;
  int first_row, rows;
  int cached;  // positions that come before these rows
};

// Stores each row's key and value in its span's cache, then attends.
struct Attention {
  const float* qkv;  // [rows, (heads + 2 * key_heads) * head_size]
  int heads, key_heads, head_size;
  bool exact;  // float32 throughout; otherwise 16-bit integers with float32 softmax
  bool causal;
  const float *cos, *sin;  // [rows, head_size / 2], or null for no rotation
  const Span* spans;
  int span_count, layer;
  float* out;  // [rows, heads * head_size]
};

// Recomputes each row's highest logits from the unquantised table.
struct Rescore {
  const float* x;  // [rows, inputs]
  int rows, inputs, outputs;
  const void* table;  // [outputs, inputs]
  Format table_format;
  float* logits;  // [rows, outputs]
};

struct Kernels {
  const char* name;
  // `columns` points to the weights of each packed column, or is null where a column is padding.
  void (*pack)(Pool&, const Matrix&, const void* const* columns, Format source);
  void (*linear)(Pool&, const Linear&);
  void (*normalize)(Pool&, const Norm&, const float* x, int rows, int width, float* out);
  void (*attend)(Pool&, const Attention&);
  void (*rescore)(Pool&, const Rescore&);
};

// The targets that this processor can run, fastest first, ending with null.
const Kernels* const* supported_targets();

}  // namespace pagerush
