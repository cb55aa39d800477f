// The squash operator: one pass over the input, with memory per group, or with adjacent=true for one group at a time.
#include "squash/squash.h"

#include <algorithm>
#include <array>

#include "aggregate/grouping_sets.h"
#include "engine/result/replay.h"
#include "squash/group_totals.h"

namespace almanac {
namespace {

class AllGroups : public RowStream {
 public:
  AllGroups(const SquashDefinition& definition, ExecutionContext& context)
      : has_grouping_(definition.has_grouping),
        groups_(definition.input.collations(definition.dimensions), definition.levels),
        totals_(definition, context) {
    context.scan(totals_.scan(), [&](Row row) {
      const std::span<const std::uint32_t> groups = groups_.insert(row);
      if (groups_.size() != totals_.size()) totals_.resize(groups_.size());
      totals_.add(groups, row);
      for (std::size_t level = 1; level < groups.size(); ++level) context.interrupts().poll();
    });
  }

  bool next(std::span<Value> row) override {
    if (next_ == groups_.size()) return false;
    const std::uint64_t mask = groups_.get(next_, row);
    totals_.write(next_++, row);
    if (has_grouping_) row.back() = Value::of_integer(static_cast<std::int64_t>(mask));
    return true;
  }

  bool rewind() override {
    next_ = 0;
    return true;
  }

 private:
  bool has_grouping_;
  GroupingSets groups_;
  GroupTotals totals_;
  std::uint32_t next_ = 0;
};

class AdjacentGroups : public RowStream {
 public:
  AdjacentGroups(const SquashDefinition& definition, ExecutionContext& context)
      : diagnostics_(context.diagnostics()),
        collations_(definition.input.collations(definition.dimensions)),
        dimensions_(collations_.size()),
        totals_(definition, context),
        source_(context.pull(totals_.scan())),
        ahead_(source_->next()) {}

  bool next(std::span<Value> row) override {
    if (ahead_ == nullptr) return false;
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      dimensions_[i].assign(ahead_[i]);
      row[i] = dimensions_[i].get();
    }
    constexpr std::array<std::uint32_t, 1> kOnlyGroup{0};
    totals_.resize(0);
    totals_.resize(1);
    do {
      totals_.add(kOnlyGroup, {ahead_, totals_.scan().columns.size()});
      ahead_ = source_->next();
    } while (ahead_ != nullptr && continues(row));
    totals_.write(0, row);
    return true;
  }

  bool rewind() override {
    if (!source_->rewind()) return false;
    diagnostics_.restart();
    ahead_ = source_->next();
    return true;
  }

 private:
  bool continues(Row run) const {
    for (std::size_t i = 0; i < collations_.size(); ++i) {
      if (compare(run[i], ahead_[i], collations_[i]) != 0) return false;
    }
    return true;
  }

  Diagnostics& diagnostics_;
  std::vector<Collation> collations_;
  std::vector<OwnedValue> dimensions_;
  GroupTotals totals_;
  std::unique_ptr<RowSource> source_;
  const Value* ahead_;  // the first row that is in no run yet
};

class Squash : public Operator {
 public:
  explicit Squash(BindContext& context) : definition_(context, schema_) {}

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    if (definition_.adjacent) return std::make_unique<Replay>(std::make_unique<AdjacentGroups>(definition_, context));
    return std::make_unique<AllGroups>(definition_, context);
  }

 private:
  SquashDefinition definition_;
};

}  // namespace

Module squash_module() {
  return {.name = "squash",
          .help = "One row per combination of dimensions, with sums and other measures, and checks on the rest",
          .options = squash_options(),
          .table = define<Squash>};
}

}  // namespace almanac
