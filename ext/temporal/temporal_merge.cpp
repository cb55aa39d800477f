// temporal_merge: the intervals of each history that overlap, meet or nearly meet, as one.
#include "intervals/coverage.h"
#include "temporal/histories.h"
#include "temporal/modules.h"
#include "temporal/nearest.h"

namespace almanac {
namespace {

struct TemporalMerge : HistoryOperator {
  explicit TemporalMerge(Workshop& workshop) : HistoryOperator(workshop) {
    if (const Option* gap = workshop.options().find("max_gap")) max_gap = distance_of(*gap, interval.format());
  }
  std::unique_ptr<RowStream> read(Read& read) const override;

  CalendarDuration max_gap;
};

class MergeStream : public RowStream {
 public:
  MergeStream(const TemporalMerge& definition, Read& read)
      : max_gap_(definition.max_gap), histories_(definition, read) {
    read.scan(histories_.scan(), [&](Row row) {
      const std::optional<Span> span = definition.interval.read_valid(row, histories_.layout(), read.checks());
      if (span) histories_.add(row, *span);
    });
    histories_.sort();
    coverage_ = Coverage(histories_.index(), histories_.spans(), read.pulse());
  }

  bool next(std::span<Value> row) override {
    while (true) {
      while (rest_.empty()) {
        if (next_group_ == histories_.groups()) return false;
        rest_ = coverage_.of_key(next_group_++);
      }
      Span merged = rest_.front();
      for (rest_ = rest_.subspan(1); !rest_.empty() && is_within(merged.to.at, rest_.front().from.at, max_gap_);
           rest_ = rest_.subspan(1)) {
        merged.to = rest_.front().to;
      }
      if (histories_.write(next_group_ - 1, merged, row)) return true;
    }
  }

  bool rewind() override {
    next_group_ = 0;
    rest_ = {};
    return true;
  }

 private:
  CalendarDuration max_gap_;
  Histories histories_;
  Coverage coverage_;
  std::uint32_t next_group_ = 0;
  std::span<const Span> rest_;
};

std::unique_ptr<RowStream> TemporalMerge::read(Read& read) const { return std::make_unique<MergeStream>(*this, read); }

}  // namespace

Module temporal_merge_module() {
  return {
      .name = "temporal_merge",
      .help = "Gives the unbroken stretches of time that each history covers",
      .options = history_operator_options({{"max_gap", "The longest gap to bridge, such as '3 days'; default: none"}}),
      .table = define<TemporalMerge>};
}

}  // namespace almanac
