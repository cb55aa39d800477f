#include "timeseries/type_options.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "engine/bind/front_end.h"
#include "values/error.h"
#include "values/text.h"

namespace almanac::timeseries {
namespace {

class TypeReader {
 public:
  TypeReader(const Options& options, Unit grain, const std::vector<ReportInput>& inputs,
             std::vector<std::size_t>& fiscal_end_columns)
      : options_(options), grain_(grain), inputs_(inputs), fiscal_end_columns_(fiscal_end_columns) {}

  std::vector<PeriodType> read(std::span<const TimeContext> contexts) {
    options_.exclusive("fiscal_end", "fiscal_end_column");
    options_.exclusive("calendar", "fiscal_end_column");
    if (const Option* column = options_.find("fiscal_end_column")) {
      if (is_fiscal(grain_)) column->fail("would give each group periods of its own; use fiscal_end, or another unit");
      if (reads_fiscal_periods())
        column->fail("cannot tell which days a fiscal input_unit names; use fiscal_end, or give the input by month");
      table_rule_ = rule_from(*column);
    }
    if (const Option* named = options_.find("period_types")) {
      for (const std::string& name : named->names()) add(named_in(*named, name));
    }
    if (const Option* custom = options_.find("custom_period_types")) {
      for (const Options& record : custom->records()) add_custom(record);
    }
    if (types_.empty())
      types_.push_back(named_type(grain_ == Unit::kMonth ? "MONTH" : "PERIOD").value_or(PeriodType{}));
    const std::vector<PeriodType> shown = types_;
    for (const TimeContext& context : contexts.subspan(1)) add_moved(shown, context);
    if (inputs_[0].table.state().supplied == nullptr) refuse_idle_options();  // a model's serve other questions too
    return std::move(types_);
  }

 private:
  void append(PeriodType type) {
    // As many as SQLite can ever have columns.
    if (types_.size() == 32'767) throw Error("more than the limit of 32767 period types; ask for fewer");
    types_.push_back(std::move(type));
  }

  void add(PeriodType type) {
    if (!names_.insert(to_upper(type.name)).second) {
      throw Error("the period type " + type.name +
                  " is given twice, which makes two columns of one name; give it once");
    }
    append(std::move(type));
  }

  void follow_table(PeriodType& type) {
    type.fiscal = table_rule_;
    follows_table_ = true;
  }

  FiscalRule rule_from(const Option& column_name) {
    const std::size_t column = inputs_[0].table.column(column_name);
    const auto position = std::ranges::find(fiscal_end_columns_, column) - fiscal_end_columns_.begin();
    if (position == std::ssize(fiscal_end_columns_)) fiscal_end_columns_.push_back(column);
    return {.column = position};
  }

  std::vector<std::string> known_names() const {
    std::vector<std::string> names = type_names();
    for (const PeriodType& type : types_) {
      if (type.custom && type.moves.empty()) names.push_back(type.name);
    }
    return names;
  }

  // The user of a front end has not written the option.
  PeriodType named_in(const Option& option, const std::string& name) {
    const bool is_asked = asked_periods(inputs_[0].table) != nullptr;
    std::optional<PeriodType> type = named_type(name);
    if (!type || is_finer(*type, grain_)) {
      const std::string problem = !type ? "unknown period type " + name + "; " + suggest(name, known_names())
                                        : type->name + " is finer than " + (is_asked ? "a " : "period_unit=") +
                                              std::string(keyword(grain_)) + "; use PERIOD or SPLY, or a finer unit";
      if (is_asked) throw Error(problem);
      option.fail(problem);
    }
    if (type->is_fiscal()) follow_table(*type);
    return *type;
  }

  void add_moved(const std::vector<PeriodType>& shown, const TimeContext& context) {
    const Option& option = *context.option;
    std::vector<PeriodType> moves;
    for (const std::string& name : context.moves) {
      const auto own = std::ranges::find_if(shown, [&](const PeriodType& type) { return same_name(type.name, name); });
      const bool is_lift = asked_periods(inputs_[0].table) != nullptr && name.starts_with(AskedPeriods::kLift);
      moves.push_back(is_lift ? PeriodType{name} : own != shown.end() ? *own : named_in(option, name));
    }
    for (PeriodType type : shown) {
      type.moves = moves;
      const auto differs = [&](const PeriodType& part) {
        return part.fiscal.column && part.fiscal.column != type.fiscal_column();
      };
      if (differs(type) || std::ranges::any_of(moves, differs))
        option.fail("joins period types that go by two fiscal end columns; give each column a table of its own");
      append(std::move(type));
    }
  }

  void choose_year(const Options& record, PeriodType& type) {
    for (const std::string_view field : {"fiscal", "fiscal_end", "fiscal_end_column"}) {
      if (type.has_span() || !record.has(field)) continue;
      record.required(field).fail("means nothing for a month_range; remove it, or use type=ytd or type=year");
    }
    record.exclusive("fiscal_end", "fiscal_end_column");
    if (record.has("fiscal_end")) type.fiscal.end = static_cast<int>(record.required("fiscal_end").integer(1, 12));
    if (record.has("fiscal_end_column")) type.fiscal = rule_from(record.required("fiscal_end_column"));
    if (!record.boolean("fiscal", type.fiscal.is_own())) {
      if (type.fiscal.is_own()) record.required("fiscal").fail("conflicts with the type's own fiscal end; remove it");
      return;
    }
    type.span = Unit::kFiscalYear;
    if (!type.fiscal.is_own()) follow_table(type);
  }

  void add_custom(const Options& record) {
    using enum PeriodType::Shape;
    PeriodType type{.custom = true};
    type.shape = record.required("type").choice<PeriodType::Shape>(
        {{"month_range", kRange}, {"ytd", kToDate}, {"year", kWholeSpan}});
    type.cut_at_as_of = type.shape != kWholeSpan;
    if (type.shape == kRange) record.required("start_offset");
    type.start_offset = offset(record, "start_offset", 0);
    type.end_offset = offset(record, "end_offset", 0);
    choose_year(record, type);

    record.exclusive("name", "names");
    record.needs("delta", "names");
    const Option& naming = record.has("names") ? record.required("names") : record.required("name");
    const std::vector<std::string> names = record.has("names") ? naming.names() : std::vector{naming.text()};
    if (names.empty()) naming.fail("has no name; give one");
    // Twelve months are a year in any unit.
    const bool steps_by_years = !record.has("delta") && grain_ != Unit::kMonth;
    const int delta = steps_by_years ? 0 : offset(record, "delta", 12);
    for (const std::string& name : names) {
      if (trim(name).empty()) naming.fail("has an empty name; give each type one");
      if (std::max(std::abs(type.start_offset), std::abs(type.end_offset)) > kMostPeriods) {
        naming.fail("the offsets of " + name + " are past the limit of 100000; use a smaller delta");
      }
      type.name = name;
      add(type);
      type.start_offset -= delta;
      type.end_offset -= delta;
      if (steps_by_years) ++type.years_back;
    }
  }

  static int offset(const Options& record, std::string_view field, int fallback) {
    return static_cast<int>(record.integer(field, -kMostPeriods, kMostPeriods, fallback));
  }

  bool reads_fiscal_periods() const {
    return std::ranges::any_of(inputs_, [](const ReportInput& input) { return input.unit && is_fiscal(*input.unit); });
  }

  static bool has_fiscal_twin(Unit unit) { return unit == Unit::kQuarter || unit == Unit::kYear; }

  // Whoever sets these and asks for YTD expects a fiscal year, and would get the calendar year.
  void refuse_idle_options() const {
    if (follows_table_ || is_fiscal(grain_) || reads_fiscal_periods()) return;
    const auto seems_fiscal = [](const PeriodType& type) { return type.has_span() && has_fiscal_twin(type.span); };
    const bool has_calendar_type = std::ranges::any_of(types_, [&](const PeriodType& type) {
      return seems_fiscal(type) || std::ranges::any_of(type.moves, seems_fiscal);
    });
    for (const std::string_view name : {"fiscal_end", "fiscal_end_column", "calendar"}) {
      const Option* option = options_.find(name);
      if (option == nullptr) continue;
      if (name == "fiscal_end" && (option->integer(1, 12) == 12 || !(has_calendar_type || has_fiscal_twin(grain_))))
        continue;
      // Under a fiscal unit, YTD would still be the calendar's.
      if (has_calendar_type || name == "fiscal_end_column") {
        option->fail(
            "no period type follows it, since YTD and the like keep to the calendar year; use FYTD, FLYTD or FLY, or "
            "fiscal=true in a custom type");
      }
      const std::string unit =
          "fiscal_" + std::string(grain_ == Unit::kMonth || grain_ == Unit::kDay ? "period" : keyword(grain_));
      option->fail("no period type follows it, nor does the unit; use FYTD, FLYTD or FLY, or unit=" + unit);
    }
  }

  const Options& options_;
  Unit grain_;
  const std::vector<ReportInput>& inputs_;
  std::vector<std::size_t>& fiscal_end_columns_;
  FiscalRule table_rule_;
  bool follows_table_ = false;
  std::vector<PeriodType> types_;
  std::set<std::string> names_;
};

}  // namespace

OptionList type_options() {
  return {
      {"period_types",
       "The windows, such as (MONTH, SMLY, YTD, LYTD, FYTD, R12); default MONTH, or PERIOD in other units"},
      {.name = "custom_period_types",
       .help = "Windows of your own: a list of records",
       .fields = {{"type", "month_range, ytd or year"},
                  {"name", "The type's name in its columns"},
                  {"names", "Instead of name: several types, each a step earlier than the one before"},
                  {"delta", "With names: the step, in output periods (default one year)"},
                  {"start_offset", "Moves the window's start by so many output periods; negative is earlier"},
                  {"end_offset", "Moves the window's end likewise"},
                  {"fiscal", "true: the year is the table's fiscal year"},
                  {"fiscal_end", "The last month of this type's own year"},
                  {"fiscal_end_column", "A column that gives that month for each group"}}},
      {"fiscal_end_column", "Instead of fiscal_end: a column that gives it for each group"},
  };
}

std::vector<PeriodType> define_types(const Options& options, Unit grain, const std::vector<ReportInput>& inputs,
                                     std::span<const TimeContext> contexts,
                                     std::vector<std::size_t>& fiscal_end_columns) {
  return TypeReader(options, grain, inputs, fiscal_end_columns).read(contexts);
}

}  // namespace almanac::timeseries
