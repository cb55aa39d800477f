#include "timeseries/long_form.h"

#include <algorithm>
#include <iterator>

#include "engine/catalog/catalog.h"
#include "engine/core/family.h"
#include "engine/runtime/json.h"
#include "engine/scan/execution_context.h"
#include "timeseries/report.h"
#include "values/text.h"

namespace almanac::timeseries {
namespace {

const std::vector<std::string>& long_columns() {
  static const std::vector<std::string> names{"dimensions", "period", "period_type", "measure", "value"};
  return names;
}

class ValueRows : public RowStream {
 public:
  ValueRows(std::shared_ptr<const Report> report, std::span<const Filter> comparisons)
      : report_(std::move(report)),
        context_(*report_),
        rows_(report_->read(context_)),
        wide_(report_->schema().row_width()),
        json_(report_->connection().db()),
        next_column_(report_->definition().columns.size()) {
    report_->check_comparisons(comparisons, LongForm::kPeriodColumn, context_.diagnostics());
    const ReportDefinition& definition = report_->definition();
    for (const ReportColumn& column : definition.columns) {
      names_.emplace_back(definition.type_name(column), definition.measure_name(column));
    }
    for (std::size_t i = 0; i < definition.period_position(); ++i) group_columns_.push_back(i);
    if (definition.has_grouping) group_columns_.push_back(definition.grouping_position());
    for (const std::size_t column : group_columns_) group_names_.push_back(report_->schema().columns[column].name);
    group_.resize(group_columns_.size());
  }

  bool next(std::span<Value> row) override {
    for (;; ++next_column_) {
      while (next_column_ == names_.size()) {
        if (!rows_->next(wide_)) return false;
        describe_group();
        next_column_ = 0;
      }
      if (!wide_[report_->definition().values_position() + next_column_].is_null()) break;
    }
    row[0] = Value::of_text(dimensions_);
    row[1] = wide_[report_->definition().period_position()];
    row[2] = Value::of_text(names_[next_column_].first);
    row[3] = Value::of_text(names_[next_column_].second);
    row[4] = wide_[report_->definition().values_position() + next_column_++];
    if (context_.diagnostics().traces(false)) context_.diagnostics().trace(false, {long_columns(), row});
    return true;
  }

  bool rewind() override {
    next_column_ = names_.size();
    context_.diagnostics().untrace_leaving();
    return rows_->rewind();
  }

 private:
  // A group's rows come together, so its JSON is written once.
  void describe_group() {
    bool changed = dimensions_.empty();
    for (std::size_t i = 0; i < group_.size(); ++i) {
      const Value value = wide_[group_columns_[i]];
      changed = changed || value.type() != group_[i].type() || compare(value, group_[i]) != 0;
      group_[i] = value;
    }
    if (changed) dimensions_ = json_.object(group_names_, group_);
  }

  std::shared_ptr<const Report> report_;
  ExecutionContext context_;
  std::unique_ptr<RowStream> rows_;
  std::vector<Value> wide_;
  JsonWriter json_;
  std::vector<std::pair<std::string, std::string>> names_;  // of each value column: its type and its measure
  std::size_t next_column_;

  std::vector<std::size_t> group_columns_;
  std::vector<std::string> group_names_;
  std::vector<Value> group_;  // their bytes last as long as rows_
  std::string dimensions_;
};

}  // namespace

LongForm::LongForm(BindContext& /*context*/) {
  const std::span<const std::string> names = long_columns();
  for (const std::string& name : names.first(names.size() - 1)) schema_.key.push_back(schema_.add({name, "TEXT"}));
  schema_.add({names.back()});
  schema_.arguments = {"input", "options"};
}

std::unique_ptr<RowStream> LongForm::read(ExecutionContext& context) const {
  if (!context.argument(0).is_text() || !context.argument(1).is_text()) {
    throw Error(
        "takes a table's name and options, both as text; call timeseries('sales', 'time=day, "
        "summary=amount')");
  }
  Options options(context.argument(1).bytes(), report_options());
  options.add("input", catalog::input_source(connection().db(), context.argument(0).bytes()));
  std::vector<Option> sources = options.all("input");
  std::rotate(sources.begin(), std::prev(sources.end()), sources.end());
  const std::shared_ptr<const Report> report = std::static_pointer_cast<const Report>(
      BindContext::build(connection(), identity(), options, BindContext::Mode::kTransient, [&](BindContext& binding) {
        if (binding.look_through_input()) sources = binding.options().all("input");
        return std::make_unique<Report>(binding, sources);
      }));
  return std::make_unique<ValueRows>(report, context.comparisons());
}

}  // namespace almanac::timeseries
