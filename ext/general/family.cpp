// What belongs to no one operator: help, the version, and the reading of single values.
#include "engine/core/family.h"

#include "engine/bind/bind_context.h"
#include "engine/scan/execution_context.h"
#include "general/config.h"
#include "general/describe.h"
#include "general/explain.h"
#include "general/journal_tables.h"
#include "general/objects.h"
#include "options/formats.h"
#include "values/text.h"
#include "zones/zone_files.h"

namespace almanac {
namespace {

class HelpTable : public Operator {
 public:
  explicit HelpTable(BindContext& /*context*/) {
    for (const char* name : {"kind", "name", "option", "help"}) schema_.add({name, "TEXT"});
  }

  std::unique_ptr<RowStream> read(ExecutionContext& /*context*/) const override {
    auto rows = std::make_unique<RowList>();
    const auto add = [&](std::string_view kind, std::string_view name, const std::string& help,
                         const OptionList& options) {
      rows->add({Value::of_text(kind), Value::of_text(name), {}, Value::of_text(help)});
      add_options(*rows, name, "", options);
    };
    for (const Family& family : connection().families()) {
      for (const Module& module : family.modules) {
        add(module.table != nullptr ? "operator" : "table", module.name, std::string(module.help), module.options);
      }
      for (const Function& function : family.functions) {
        if (function.help.empty()) continue;
        const std::string call = std::string(function.name) + "(" + std::string(function.arguments) + "): ";
        add("function", function.name, call + std::string(function.help), function.options);
      }
    }
    return rows;
  }

 private:
  static void add_options(RowList& rows, std::string_view owner, const std::string& prefix, const OptionList& options) {
    for (const OptionSpec& option : options) {
      const std::string name = prefix + std::string(option.name);
      const std::string help =
          std::string(option.help) + (option.alias.empty() ? "" : " (alias " + std::string(option.alias) + ")");
      rows.add({Value::of_text("option"), Value::of_text(owner), Value::of_text(name), Value::of_text(help)});
      add_options(rows, owner, name + ".", option.fields);
    }
  }
};

// These two are deterministic, so they raise no warnings: what would be one is NULL, or under checks=strict an error.
struct CellOptions {
  NumberFormat number;
  TimeFormat time;
  Strictness strictness;
};

OptionSpec checks_option() {
  return {"checks",
          "normal (default); strict: text with no digit is an error too; lenient: what cannot be read is NULL"};
}

std::shared_ptr<CellOptions> reading_of(const Call& call, const OptionList& declared) {
  return call.cached<CellOptions>(call.size() - 1, [&] {
    const Options options(call.text(1), declared);
    return CellOptions{number_format(options), with_time_zone(options, time_format(options)),
                       settings_of(options).strictness};
  });
}

const OptionList& number_function_options() {
  static const OptionList options = number_options() + OptionList{checks_option()};
  return options;
}

const OptionList& time_function_options() {
  static const OptionList options = time_options() + OptionList{time_zone_option(), checks_option()};
  return options;
}

void almanac_number(const Call& call) {
  const std::shared_ptr<CellOptions> reading = reading_of(call, number_function_options());
  const ParsedNumber parsed = parse_number(call[0], reading->number);
  const bool refused = parsed.outcome == Outcome::kUnreadable
                           ? reading->strictness != Strictness::kLenient
                           : parsed.outcome == Outcome::kNoDigits && reading->strictness == Strictness::kStrict;
  if (refused)
    throw Error(describe(call[0]) + " cannot be read as a number; " + number_advice(call[0], reading->number));
  call.result(parsed.number);
}

void almanac_time(const Call& call) {
  const std::shared_ptr<CellOptions> reading = reading_of(call, time_function_options());
  const ParsedTime parsed = parse_time(call[0], reading->time, Months::kAllowed);
  if (parsed.outcome == Outcome::kUnreadable && reading->strictness != Strictness::kLenient) {
    throw Error(describe(call[0]) + " cannot be read as a time; " + time_advice(call[0], reading->time));
  }
  if (parsed.outcome != Outcome::kOk) return;
  const Time& time = parsed.time;
  TimeWriter writer;
  if (reading->time.encoding == TimeEncoding::kNumber) {
    call.result(writer.write(time.instant, time.precision, TimeEncoding::kNumber));
  } else if (time.precision <= Precision::kDay) {
    call.result(Value::of_text(writer.date(time.written_day())));
  } else {
    const bool is_local = rules_of(reading->time).local_zone.has_value();
    call.result(Value::of_text(is_local ? writer.local_timestamp(time) : writer.timestamp(time.instant)));
  }
}

void almanac_version(const Call& call) {
  if (call.size() == 0) return call.result(Value::of_text(ALMANAC_VERSION));
  if (!same_name(trim(call.text(0)), "tzdata")) {
    throw Error("there is no version of " + describe(call[0]) +
                "; call almanac_version() or almanac_version('tzdata')");
  }
  const std::string version = zone_data_version();
  call.result(version.empty() ? Value{} : Value::of_text(version));
}

}  // namespace

Family general_family() {
  return {.modules = {warnings_module(),
                      trace_module(),
                      objects_module(),
                      explain_module(),
                      {.name = "almanac_help",
                       .help = "Every operator, table, function and option",
                       .eponymous = define<HelpTable>}},
          .functions = {{.name = "almanac_number",
                         .arguments = "x[, options]",
                         .help = "x as a number, read as a measure is",
                         .least = 1,
                         .most = 2,
                         .scalar = almanac_number,
                         .options = number_function_options()},
                        {.name = "almanac_time",
                         .arguments = "x[, options]",
                         .help = "x as an ISO date or a timestamp, in UTC or in time_zone",
                         .least = 1,
                         .most = 2,
                         .scalar = almanac_time,
                         .options = time_function_options()},
                        config_function(),
                        describe_function(),
                        explain_function(),
                        {.name = "almanac_version",
                         .arguments = "['tzdata']",
                         .help = "The extension's version, or that of the time zone data",
                         .least = 0,
                         .most = 1,
                         .scalar = almanac_version}}};
}

}  // namespace almanac
