// Lets another thread compute a stream's next rows while SQLite takes the earlier ones.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/core/operator.h"
#include "engine/runtime/workers.h"

namespace almanac {

class DetachableStream : public RowStream {
 public:
  // True if next() will raise no warning and run no SQL, but for the context's InterruptCheck.
  virtual bool is_self_contained() const = 0;
};

// It gives the same rows, and an error in the same place. A short result starts no thread.
class ReadAhead final : public RowStream {
 public:
  // `interrupts` is the calling thread's own, not the one that the stream polls.
  ReadAhead(std::unique_ptr<RowStream> stream, std::size_t block_rows, InterruptCheck& interrupts);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() override;

  bool next(std::span<Value> row) override;
  bool rewind() override;
  // Until the next call of next(), no other thread touches the stream, or what it shares with others.
  void pause();

 private:
  // What one thread writes for each row must not share a cache line with what the other reads. Lines come in pairs.
  static constexpr std::size_t kApart = 128;

  struct alignas(kApart) RowBlock {
    std::vector<Value> values;
    std::vector<char> bytes;
    bool is_last = false;
    std::exception_ptr failure;
  };

  void draft();
  void fill(RowBlock& block);
  bool take_block();

  std::unique_ptr<RowStream> stream_;
  std::size_t block_rows_;
  InterruptCheck& interrupts_;
  std::vector<Value> room_;
  std::span<Value> row_;             // in the middle of that
  std::unique_ptr<RowBlock> draft_;  // its values do not point to its bytes
  std::unique_ptr<RowBlock> coming_;

  alignas(kApart) std::size_t direct_rows_ = 0;
  std::unique_ptr<RowBlock> current_;
  std::size_t taken_ = 0;  // of the current block's values
  Workers::Task filling_{[this] { fill(*coming_); }};
  std::optional<Workers> workers_;
};

}  // namespace almanac
