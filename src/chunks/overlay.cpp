#include "chunks/overlay.h"

#include <algorithm>

namespace almanac {
namespace {

// Goes forward through the keys of a row group.
class StoredKeys {
 public:
  StoredKeys(const OpenChunks& chunks, std::size_t rows, std::span<const KeyDirection> order)
      : chunks_(chunks), rows_(rows), order_(order), key_(order.size()) {}

  std::size_t position() const { return position_; }
  // To the first row that does not lie below `key`. Most searches end near by, so the steps start small.
  void seek(Row key) {
    std::size_t end = position_;
    for (std::size_t step = 1; end < rows_ && compare_at(end, key) < 0; step *= 4) {
      position_ = end + 1;
      end = std::min(rows_, end + step);
    }
    while (position_ < end) {
      const std::size_t middle = (position_ + end) / 2;
      if (compare_at(middle, key) < 0) {
        position_ = middle + 1;
      } else {
        end = middle;
      }
    }
  }
  void pass_if_at(Row key) { position_ += position_ < rows_ && compare_at(position_, key) == 0 ? 1 : 0; }

 private:
  int compare_at(std::size_t row, Row key) {
    if (std::exchange(loaded_, row) != row) {
      space_.bytes.clear();
      for (std::size_t i = 0; i < key_.size(); ++i) chunks_[i]->read_values(row, {&key_[i], 1}, space_);
    }
    return compare_keys(key_, key, order_);
  }

  const OpenChunks& chunks_;
  std::size_t rows_;
  std::span<const KeyDirection> order_;
  std::size_t position_ = 0;
  std::size_t loaded_ = SIZE_MAX;  // the row whose key is at hand
  std::vector<Value> key_;
  DecodingSpace space_;
};

void extend(std::vector<RowStretch>& stretches, RowStretch next) {
  if (next.count == 0) return;
  if (RowStretch* last = stretches.empty() ? nullptr : &stretches.back();
      last != nullptr && last->is_fresh == next.is_fresh && last->first + last->count == next.first) {
    last->count += next.count;
  } else {
    stretches.push_back(next);
  }
}

}  // namespace

int compare_keys(Row a, Row b, std::span<const KeyDirection> order) {
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (const int sign = compare(a[i], b[i], order[i].collation); sign != 0) return order[i].descending ? -sign : sign;
  }
  return 0;
}

void Overlay::remove(Row key) {
  for (const Value value : key) gone_.push_back(bytes_.keep(value));
}

void Overlay::each_removed(const std::function<void(Row)>& visit) {
  sort_unique(gone_, order_.size());
  for (std::size_t row = 0; row < gone_.size() / order_.size(); ++row) visit(gone_key(row));
}

void Overlay::add(Row row) {
  for (const Value value : row) fresh_.push_back(bytes_.keep(value));
}

void Overlay::finish() {
  sort_unique(gone_, order_.size());
  sort_unique(fresh_, order_.size() + width_);
}

// Most rows come in a few long runs, which suits a merge sort.
void Overlay::sort_unique(std::vector<Value>& rows, std::size_t width) const {
  std::vector<Row> sorted;
  for (std::size_t at = 0; at < rows.size(); at += width) sorted.push_back(Row(rows).subspan(at, width));
  const auto is_before = [&](Row a, Row b) { return compare_keys(a, b, order_) < 0; };
  if (std::ranges::adjacent_find(sorted, std::not_fn(is_before)) == sorted.end()) return;
  std::ranges::stable_sort(sorted, is_before);
  std::vector<Value> unique;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i == 0 || is_before(sorted[i - 1], sorted[i])) unique.insert(unique.end(), sorted[i].begin(), sorted[i].end());
  }
  rows = std::move(unique);
}

bool Overlay::has_fresh_up_to(Row key) const {
  return next_fresh_ < fresh_count() && compare_keys(fresh_row(next_fresh_), key, order_) <= 0;
}

bool Overlay::has_gone_up_to(Row key) const {
  return next_gone_ * order_.size() < gone_.size() && compare_keys(gone_key(next_gone_), key, order_) <= 0;
}

bool Overlay::touches(Row last_key) const { return has_gone_up_to(last_key) || has_fresh_up_to(last_key); }

std::size_t Overlay::count_above(Row key) const {
  std::size_t first = fresh_count();
  while (first > 0 && compare_keys(fresh_row(first - 1), key, order_) > 0) --first;
  return fresh_count() - first;
}

std::vector<RowStretch> Overlay::lay_over(const OpenChunks& keys, std::size_t rows, Row last_key) {
  std::vector<RowStretch> stretches;
  StoredKeys stored(keys, rows, order_);
  while (touches(last_key)) {
    const bool is_fresh = has_fresh_up_to(has_gone_up_to(last_key) ? gone_key(next_gone_) : last_key);
    const Row key = is_fresh ? fresh_row(next_fresh_) : gone_key(next_gone_++);
    const std::size_t first = stored.position();
    stored.seek(key);
    extend(stretches, {false, first, stored.position() - first});
    stored.pass_if_at(key);
    if (is_fresh) extend(stretches, {true, next_fresh_++, 1});
  }
  extend(stretches, {false, stored.position(), rows - stored.position()});
  return stretches;
}

void Overlay::read(std::span<const RowStretch> stretches, const OpenChunks& chunks, Batch& out,
                   DecodingSpace& space) const {
  space.bytes.clear();
  out.resize(rows_in(stretches));
  for (std::size_t column = 0; column < width_; ++column) {
    if (stretches.size() == 1 && !stretches[0].is_fresh) {
      chunks[column]->read(stretches[0].first, out.size(), out.vector_to_fill(column), space);
      continue;
    }
    std::span<Value> values = out.vector_to_fill(column).make_tagged(out.size());
    for (const auto [is_fresh, first, count] : stretches) {
      if (!is_fresh) chunks[column]->read_values(first, values.first(count), space);
      for (std::size_t i = 0; is_fresh && i < count; ++i) values[i] = fresh_row(first + i)[order_.size() + column];
      values = values.subspan(count);
    }
  }
}

std::size_t rows_in(std::span<const RowStretch> stretches) {
  std::size_t rows = 0;
  for (const RowStretch& stretch : stretches) rows += stretch.count;
  return rows;
}

std::vector<std::vector<RowStretch>> batches_of(std::span<const RowStretch> stretches, std::size_t batch_rows) {
  constexpr std::size_t kLong = 64;
  std::vector<std::vector<RowStretch>> batches;
  std::size_t room = 0;  // in the last batch, if it is shared
  for (RowStretch rest : stretches) {
    const bool shares = rest.is_fresh || rest.count < kLong;
    while (rest.count > 0) {
      if (room == 0 || !shares) {
        batches.emplace_back();
        room = batch_rows;
      }
      const std::size_t count = std::min(rest.count, room);
      batches.back().push_back({rest.is_fresh, rest.first, count});
      room = shares ? room - count : 0;
      rest.first += count;
      rest.count -= count;
    }
  }
  return batches;
}

}  // namespace almanac
