#pragma once

#include <mutex>
#include <vector>

#include "numeric/platform.hpp"

namespace mixinfer {

/// Lends working space to work that is done again and again, since the system is slow to map
/// fresh memory. Threads may share it. It keeps one buffer for each loan that was open at once.
class ScratchPool {
 public:
  /// Doubles with no set values, starting on a cache line. The pool must outlive it.
  class Loan {
   public:
    Loan(ScratchPool& pool, Index size) : pool_(pool) {
      {
        const std::scoped_lock lock(pool.mutex_);
        if (pool.spare_.empty()) {
          pool.spare_.reserve(++pool.buffers_);  // so that returning one cannot fail
        } else {
          buffer_.swap(pool.spare_.back());
          pool.spare_.pop_back();
        }
      }
      if (buffer_.size() >= size + kMaxLanes) return;
      buffer_.resize(size + kMaxLanes);
      prefer_huge_pages(buffer_.data(), size);
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      const std::scoped_lock lock(pool_.mutex_);
      pool_.spare_.push_back(std::move(buffer_));
    }

    double* data() {
      const auto past_line =
          reinterpret_cast<std::uintptr_t>(buffer_.data()) / sizeof(double) % kMaxLanes;
      return buffer_.data() + (kMaxLanes - past_line) % kMaxLanes;
    }

   private:
    ScratchPool& pool_;
    Vector buffer_;
  };

 private:
  std::mutex mutex_;
  std::vector<Vector> spare_;
  std::size_t buffers_ = 0;
};

}  // namespace mixinfer
