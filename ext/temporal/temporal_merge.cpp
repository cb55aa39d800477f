// temporal_merge: the intervals of each history that overlap, meet or nearly meet, as one.
#include "engine/aggregation/similar_labels.h"
#include "intervals/coverage.h"
#include "temporal/histories.h"
#include "temporal/modules.h"

namespace almanac {
namespace {

struct TemporalMerge : HistoryOperator {
  explicit TemporalMerge(BindContext& context) : HistoryOperator(context) {
    if (const Option* gap = context.options().find("max_gap")) max_gap = distance_of(*gap, interval.format());
  }
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;

  Distance max_gap;
};

class MergeStream : public RowStream {
 public:
  MergeStream(const TemporalMerge& definition, ExecutionContext& context)
      : max_gap_(definition.max_gap), histories_(definition, context) {
    context.scan(histories_.scan(), [&](Row row) {
      const std::optional<Span> span = definition.interval.read_valid(row, histories_.layout(), context.diagnostics());
      if (span) histories_.add(row, *span);
    });
    histories_.sort();
    coverage_ = Coverage(histories_.index(), histories_.spans(), context.interrupts());
  }

  bool next(std::span<Value> row) override {
    while (true) {
      while (rest_.empty()) {
        if (next_group_ == histories_.groups()) return false;
        rest_ = coverage_.of_key(next_group_++);
      }
      Span merged = rest_.front();
      for (rest_ = rest_.subspan(1); !rest_.empty() && max_gap_.spans(merged.to.at, rest_.front().from.at);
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
  Distance max_gap_;
  Histories histories_;
  Coverage coverage_;
  std::uint32_t next_group_ = 0;
  std::span<const Span> rest_;
};

std::unique_ptr<RowStream> TemporalMerge::read(ExecutionContext& context) const {
  return std::make_unique<MergeStream>(*this, context);
}

}  // namespace

Module temporal_merge_module() {
  return {.name = "temporal_merge",
          .help = "Gives the unbroken stretches of time that each history covers",
          .options = history_operator_options(
              {{"max_gap", "The longest gap to bridge, such as '3 days'; default: none"}, merge_labels_option()}),
          .table = define<TemporalMerge>};
}

}  // namespace almanac
