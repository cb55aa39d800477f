// What a read knows about time: the calendar, which bucket a cell falls in, and the windows.
#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/execution/execution_context.h"
#include "timeseries/definition.h"
#include "timeseries/windows.h"

namespace almanac::timeseries {

// Where a row lies in time.
struct Moment {
  Instant instant;
  Day day;
  Period bucket;
};

// The first and last day that the input has rows on.
struct Extent {
  Day first = Day::max();
  Day last = Day::min();

  bool empty() const { return last < first; }
};

// The output periods, and their windows.
struct Layout {
  Windows windows;
  std::vector<std::string> period_names;
};

// Made once per read, and shared by its probes.
class Timeline {
 public:
  Timeline(const Definition& definition, ExecutionContext& context);

  // Null for a row to skip: one with no time, or after as_of. The result lasts until the next call.
  const Moment* locate(Value cell, RowKey key) {
    const Spelling spelling = spelling_of(cell);
    Recent& recent = recent_[spelling.hash() % recent_.size()];
    if (recent.spelling == spelling) return &recent.moment;
    return locate_afresh(cell, key, spelling, recent);
  }

  // No window reaches outside these buckets.
  Window reach() const { return reach_; }

  std::shared_ptr<Layout> layout(Extent extent) const;

 private:
  // All of a short cell, such as a date, in a form that compares at once.
  struct Spelling {
    static constexpr std::uint32_t kInteger = 100;
    static constexpr std::uint32_t kOther = 101;

    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    std::uint32_t size = 0;

    bool operator==(const Spelling&) const = default;
    std::size_t hash() const { return ((head * 31 + tail) * 0x9e3779b97f4a7c15 >> 32) * 0x9e3779b97f4a7c15 >> 40; }
  };
  struct Recent {
    Spelling spelling;
    Moment moment;
  };

  template <class Word>
  static Spelling from_both_ends(std::string_view text) {
    Word head;
    Word tail;
    std::memcpy(&head, text.data(), sizeof head);
    std::memcpy(&tail, text.data() + text.size() - sizeof tail, sizeof tail);
    return {head, tail, static_cast<std::uint32_t>(text.size())};
  }
  static Spelling spelling_of(Value cell) {
    if (cell.is_integer()) return {static_cast<std::uint64_t>(cell.integer()), 0, Spelling::kInteger};
    if (!cell.is_text() || cell.bytes().size() < 4 || cell.bytes().size() > 16) return {0, 0, Spelling::kOther};
    return cell.bytes().size() < 8 ? from_both_ends<std::uint32_t>(cell.bytes())
                                   : from_both_ends<std::uint64_t>(cell.bytes());
  }

  const Moment* locate_afresh(Value cell, RowKey key, Spelling spelling, Recent& recent);
  Period bucket_of(Day day) const;
  std::optional<Time> read_time(Value cell, RowKey key);
  std::shared_ptr<Layout> make_layout(Extent extent) const;

  const Definition& definition_;
  Diagnostics& diagnostics_;
  Calendar calendar_;
  Periods grain_;
  Periods fiscal_;
  Periods coarsest_;  // no cell may stand for a stretch that crosses the edge of one of these
  Periods buckets_;
  std::vector<Day> cuts_;
  std::shared_ptr<Layout> fixed_;  // where the input has no say in it
  Window reach_;

  std::array<Recent, 4096> recent_{};
  Moment latest_{{}, Day::min(), {}};
};

}  // namespace almanac::timeseries
