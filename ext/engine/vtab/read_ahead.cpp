#include "engine/vtab/read_ahead.h"

#include <algorithm>
#include <utility>

#include "engine/runtime/memory_budget.h"
#include "values/packing.h"

namespace almanac {
namespace {

constexpr std::size_t kDirectBlocks = 4;
constexpr std::size_t kMostBlockBytes = 1 << 20;

}  // namespace

ReadAhead::ReadAhead(std::unique_ptr<RowStream> stream, std::size_t block_rows, InterruptCheck& interrupts)
    : stream_(std::move(stream)), block_rows_(block_rows), interrupts_(interrupts) {}

// What a task allocates is not counted against memory_limit, so neither is its release.
ReadAhead::~ReadAhead() {
  workers_.reset();
  const MemoryBudget::Counting uncounted(nullptr);
  current_.reset();
  coming_.reset();
  draft_.reset();
}

void ReadAhead::draft() {
  RowBlock& block = *draft_;
  block.values.clear();
  block.bytes.resize(block.bytes.capacity());
  std::size_t bytes = 0;
  try {
    for (std::size_t rows = 0; rows < block_rows_ && bytes + block.values.size() * sizeof(Value) < kMostBlockBytes;
         ++rows) {
      block.is_last = !stream_->next(row_);
      if (block.is_last) break;
      for (const Value value : row_) {
        if (!value.has_bytes()) continue;
        if (bytes + value.size() >= block.bytes.size()) block.bytes.resize(2 * (bytes + value.size()) + 1);
        packing::put_bytes(&block.bytes[bytes], value.bytes());
        bytes += value.size();
      }
      block.values.insert(block.values.end(), row_.begin(), row_.end());
    }
  } catch (...) {
    block.failure = std::current_exception();
    block.is_last = true;
  }
  block.bytes.resize(std::min(bytes + 1, block.bytes.size()));  // so that empty text has an address too
}

// The block was last read by the other processor, which makes single writes wait. One long copy does not.
void ReadAhead::fill(RowBlock& block) {
  draft();
  block.bytes = draft_->bytes;
  const char* bytes = block.bytes.data();
  for (Value& value : draft_->values) {
    if (value.has_bytes()) value = Value::of_bytes(value.type(), {bytes, value.size()});
    bytes += value.size();
  }
  block.values = draft_->values;
  block.is_last = draft_->is_last;
  block.failure = draft_->failure;
}

bool ReadAhead::take_block() {
  if (current_->failure) std::rethrow_exception(current_->failure);
  if (current_->is_last) return false;
  pause();
  std::swap(current_, coming_);
  taken_ = 0;
  if (current_->is_last) {
    workers_.reset();
  } else {
    workers_->submit(filling_);
    workers_->wake();
  }
  return true;
}

bool ReadAhead::next(std::span<Value> row) {
  if (direct_rows_ < kDirectBlocks * block_rows_) {
    ++direct_rows_;
    return stream_->next(row);
  }
  if (!current_) {
    constexpr std::size_t kMargin = kApart / sizeof(Value);
    room_.resize(row.size() + 2 * kMargin);
    row_ = std::span(room_).subspan(kMargin, row.size());
    std::ranges::copy(row, row_.begin());
    draft_ = std::make_unique<RowBlock>();
    coming_ = std::make_unique<RowBlock>();
    workers_.emplace(2).submit(filling_);
    current_ = std::make_unique<RowBlock>();
  }
  while (taken_ == current_->values.size()) {
    if (!take_block()) return false;
  }
  // They are in the other processor's cache.
  constexpr std::size_t kValuesAhead = 64;
  const std::size_t end = std::min(taken_ + kValuesAhead + row.size(), current_->values.size());
  for (std::size_t ahead = taken_ + kValuesAhead; ahead < end; ahead += 4) __builtin_prefetch(&current_->values[ahead]);
  std::copy_n(current_->values.begin() + static_cast<std::ptrdiff_t>(taken_), row.size(), row.begin());
  taken_ += row.size();
  return true;
}

void ReadAhead::pause() {
  if (workers_) workers_->finish(filling_, interrupts_);
}

bool ReadAhead::rewind() {
  pause();
  if (current_ && (current_->failure || coming_->failure)) return false;
  workers_.reset();
  current_.reset();
  direct_rows_ = taken_ = 0;
  return stream_->rewind();
}

}  // namespace almanac
