// Aligned memory, on huge pages where the system offers them.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace pagerush {

// Uninitialised bytes, aligned to 64. Copies share them. A large block takes memory only where it is written.
class Block {
 public:
  Block() = default;
  explicit Block(size_t bytes);
  Block(std::shared_ptr<std::byte> data, size_t bytes) : data_(std::move(data)), size_(bytes) {}
  Block slice(size_t offset, size_t bytes) const;
  std::byte* data() const { return data_.get(); }
  size_t size() const { return size_; }
  bool is_shared() const { return data_.use_count() > 1; }

 private:
  std::shared_ptr<std::byte> data_;
  size_t size_ = 0;
};

// Lays weights end to end, so that small matrices share huge pages and stream in the order they are used.
class Arena {
 public:
  Block take(size_t bytes);

 private:
  Block chunk_;
  size_t used_ = 0;
};

// Hands out blocks for results and reuses the large ones, whose page faults would cost as much as the arithmetic.
class Recycler {
 public:
  Block take(size_t bytes);

 private:
  std::vector<Block> blocks_;
};

}  // namespace pagerush
