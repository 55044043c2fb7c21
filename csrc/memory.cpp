#include "memory.h"

#include <algorithm>
#include <cstdint>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace pagerush {
namespace {

constexpr size_t kLine = 64;
[[maybe_unused]] constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kArenaChunk = size_t{64} << 20;
constexpr size_t kSmallestRecycled = size_t{128} << 10;  // below this, malloc reuses memory by itself
constexpr size_t kMostRecycled = 12;

size_t round_up(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

}  // namespace

Block::Block(size_t bytes) : size_(bytes) {
#ifdef __linux__
  if (bytes >= kSmallestRecycled) {
    const size_t alignment = bytes >= kHugePage ? kHugePage : kLine;
    const size_t length = round_up(bytes, alignment) + alignment;
    void* base = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) throw std::bad_alloc();
    if (alignment == kHugePage) madvise(base, length, MADV_HUGEPAGE);
    auto* start = reinterpret_cast<std::byte*>(round_up(reinterpret_cast<uintptr_t>(base), alignment));
    data_.reset(start, [base, length](std::byte*) { munmap(base, length); });
    return;
  }
#endif
  data_.reset(static_cast<std::byte*>(operator new(bytes, std::align_val_t{kLine})),
              [](std::byte* start) { operator delete(start, std::align_val_t{kLine}); });
}

Block Block::slice(size_t offset, size_t bytes) const { return {{data_, data() + offset}, bytes}; }

Block Arena::take(size_t bytes) {
  bytes = round_up(bytes, kLine);
  if (used_ + bytes > chunk_.size()) {
    chunk_ = Block(std::max(bytes, kArenaChunk));
    used_ = 0;
  }
  used_ += bytes;
  return chunk_.slice(used_ - bytes, bytes);
}

Block Recycler::take(size_t bytes) {
  if (bytes < kSmallestRecycled) return Block(bytes);
  // The list is kept in order of size, so the first free block that fits wastes least.
  const auto fits = std::find_if(blocks_.begin(), blocks_.end(), [&](const Block& b) { return b.size() >= bytes; });
  const auto is_free = [](const Block& block) { return !block.is_shared(); };
  if (const auto found = std::find_if(fits, blocks_.end(), is_free); found != blocks_.end()) return *found;
  const Block block = *blocks_.insert(fits, Block(bytes));
  if (blocks_.size() > kMostRecycled) blocks_.erase(blocks_.begin());
  return block;
}

}  // namespace pagerush
