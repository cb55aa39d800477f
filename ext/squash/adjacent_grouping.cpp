#include "squash/adjacent_grouping.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "engine/aggregation/similar_labels.h"
#include "engine/scan/row_spool.h"
#include "engine/vtab/replay.h"
#include "squash/group_results.h"

namespace almanac {
namespace {

class AdjacentGrouping : public RowStream {
 public:
  AdjacentGrouping(const SquashDefinition& definition, ExecutionContext& context)
      : definition_(definition),
        diagnostics_(context.diagnostics()),
        collations_(definition.collations()),
        results_(definition, context),
        reader_(results_.aggregation().reader()),
        batch_(reader_.request().columns.size()),
        key_(results_.key_columns().size()),
        dimensions_(collations_.size()),
        spellings_(collations_.size()) {
    // A filter on the input would join runs that the filtered rows keep apart.
    reader_.request().filtered = definition.autosort;
    if (!definition.autosort) filter_ = context.row_filter(definition.input, definition.dimensions);
    const ViewArguments bound = reader_.bind_parameters();
    source_ =
        context.is_spooling() && !filter_.admits_all() ? pull_from_spool(context) : context.pull(reader_.request());
    begin();
  }

  bool next(std::span<Value> row) override {
    while (is_waiting_ && !is_admitted_) is_waiting_ = advance();
    if (!is_waiting_) return false;
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      dimensions_[i].assign(collations_[i] == Collation::kLabel ? spellings_[i].first_of(key_[i]) : key_[i]);
      row[i] = dimensions_[i].get();
    }
    labels_->add(row);
    results_.reset();
    do {
      results_.add_others(0, key_);
      reader_.read(0, {.number = rows_++});
      constexpr StateId kOnlyGroup = 0;
      results_.aggregation().update({&kOnlyGroup, 1});
      is_waiting_ = advance();
    } while (is_waiting_ && is_admitted_ && continues(row));
    results_.aggregation().check_labels();
    results_.write(0, row);
    return true;
  }

  bool rewind() override {
    const ViewArguments bound = reader_.bind_parameters();
    if (!source_->rewind()) return false;
    diagnostics_.restart();
    begin();
    return true;
  }

 private:
  struct SpooledInput {
    RowSpool rows;
    std::vector<bool> passes = {};
  };

  SpooledInput spool_input(ExecutionContext& context) {
    SpooledInput input{RowSpool(batch_.width())};
    for (const std::unique_ptr<RowSource> all = context.pull(reader_.request()); const Value* row = all->next();) {
      input.rows.add({row, batch_.width()});
      start_batch(row);
      input.passes.push_back(passes_quietly());
    }
    return input;
  }

  // The rows that the filter admits, and those that end their runs.
  std::unique_ptr<RowSource> pull_from_spool(ExecutionContext& context) {
    auto& input = context.once<SpooledInput>(&definition_.adjacent, [&] { return spool_input(context); });
    std::vector<std::uint32_t> numbers;
    for (std::uint32_t number : input.rows.select(filter_, context.interrupts())) {
      if (numbers.empty() || numbers.back() < number) numbers.push_back(number);
      for (bool is_open = input.passes[number]; is_open && ++number < input.passes.size();
           is_open = !input.passes[number])
        numbers.push_back(number);
    }
    return std::make_unique<SpoolReader>(input.rows, std::move(numbers), batch_.width(), 1);
  }

  void start_batch(const Value* row) {
    batch_.resize(1);
    for (std::size_t i = 0; i < batch_.width(); ++i) batch_.vector_to_fill(i).borrow({row + i, 1});
    reader_.start(batch_);
  }

  void begin() {
    constexpr std::size_t kMostLabels = 1000;
    labels_.emplace(definition_.input.names(definition_.dimensions), collations_, diagnostics_, kMostLabels);
    is_waiting_ = advance();
  }

  // To the next row that counts, which is then all of the batch: no more of the input is read than the result needs.
  bool advance() {
    const ViewArguments bound = reader_.bind_parameters();
    do {
      const Value* row = source_->next();
      if (row == nullptr) return false;
      start_batch(row);
      is_admitted_ = filter_.admits(batch_, 0);
    } while (is_admitted_ ? !reader_.passes(0) : !passes_quietly());
    batch_.get(0, key_);
    return true;
  }

  bool passes_quietly() {
    const Diagnostics::Muted muted(diagnostics_);
    bool passes = false;
    sqlite::problem_of([&] { passes = reader_.passes(0); });
    return passes;
  }

  bool continues(Row run) const {
    for (std::size_t i = 0; i < collations_.size(); ++i) {
      if (compare(run[i], key_[i], collations_[i]) != 0) return false;
    }
    return true;
  }

  const SquashDefinition& definition_;
  Diagnostics& diagnostics_;
  std::vector<Collation> collations_;
  GroupResults results_;
  ArgumentReader& reader_;
  Batch batch_;
  std::vector<Value> key_;  // of the row in the batch
  std::vector<OwnedValue> dimensions_;
  std::vector<LabelSpellings> spellings_;  // by dimension, under merge_labels
  std::unique_ptr<RowSource> source_;
  std::optional<SimilarLabels> labels_;
  RowFilter filter_;
  bool is_admitted_ = false;  // does the query want the row in the batch? If not, it only ends a run
  bool is_waiting_ = false;   // is the row in the batch in no run yet?
  std::int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<RowStream> group_adjacent_rows(const SquashDefinition& definition, ExecutionContext& context) {
  return std::make_unique<Replay>(std::make_unique<AdjacentGrouping>(definition, context));
}

}  // namespace almanac
