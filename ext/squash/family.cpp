// squash, and its measures as functions.
#include "engine/core/family.h"

#include "engine/bind/front_end.h"
#include "engine/formulas/sql_calls.h"
#include "engine/stored/stored_report.h"
#include "squash/adjacent_grouping.h"
#include "squash/hash_grouping.h"
#include "squash/window_functions.h"

namespace almanac {
namespace {

class StoredSquash : public StoredReport {
 public:
  StoredSquash(const Operator& report, const SquashDefinition& definition)
      : StoredReport(report, definition.measures), definition_(definition) {}

 private:
  CellColumns key_of(std::size_t /*input*/) const override { return {definition_.dimensions, {}, definition_.others}; }

  std::unique_ptr<RowStream> compute(CellSource& cells, ExecutionContext& context) const override {
    auto groups = std::make_unique<HashGrouping>(definition_, context);
    groups->combine(cells);
    return groups;
  }

  const SquashDefinition& definition_;
};

class Squash : public Operator {
 public:
  explicit Squash(BindContext& context) : definition_(context, schema_) {
    if (!context.options().boolean(StoredReport::kOption, false)) return;
    if (definition_.adjacent) context.options().exclusive("adjacent", StoredReport::kOption);
    stored_ = std::make_unique<StoredSquash>(*this, definition_);
  }

  Storage* storage() override { return stored_.get(); }

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    if (definition_.adjacent) return group_adjacent_rows(definition_, context);
    const MeasureSet& measures = definition_.measures;
    measures.withhold_filters(measures.used_measures(context, definition_.first_measure()), context);
    if (std::unique_ptr<RowStream> rows = stored_ ? stored_->read(context) : nullptr) return rows;
    auto groups = std::make_unique<HashGrouping>(definition_, context);
    groups->scan();
    return groups;
  }

 private:
  SquashDefinition definition_;
  std::unique_ptr<StoredReport> stored_;
};

std::unique_ptr<Operator> define_squash(BindContext& context) {
  if (context.look_through_input()) return driver_module(context.connection()).table(context);
  return std::make_unique<Squash>(context);
}

}  // namespace

Family squash_family() {
  Family family{.functions = squash_functions()};
  family.functions.push_back(view_argument_function());
  family.modules.push_back(
      storable({.name = "squash",
                .help = "One row per combination of dimensions, with sums and other measures, and checks on the rest",
                .options = squash_options(),
                .table = define_squash}));
  return family;
}

}  // namespace almanac
