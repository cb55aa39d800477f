#include "general/config.h"

#include <array>
#include <string>
#include <vector>

#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

struct ConfigSetting {
  std::string_view name;
  std::int64_t least;
  std::int64_t most;
  std::int64_t (*get)(const ConnectionConfig&);
  void (*set)(ConnectionConfig&, std::int64_t);
};

void set_memory_limit(ConnectionConfig& config, std::int64_t bytes) {
  if (!MemoryBudget::is_enforced()) {
    throw Error("this program was linked without the options by which memory is counted; link it with almanac::static");
  }
  config.memory.set_limit(bytes);
}

constexpr std::array<ConfigSetting, 5> kSettings{{
    {"threads", 1, 64, [](const ConnectionConfig& config) -> std::int64_t { return config.threads; },
     [](ConnectionConfig& config, std::int64_t n) {
       config.threads = host_allows_threads() ? static_cast<int>(n) : 1;
     }},
    {"parallel_scan", 0, 1, [](const ConnectionConfig& config) -> std::int64_t { return config.parallel_scan ? 1 : 0; },
     [](ConnectionConfig& config, std::int64_t n) { config.parallel_scan = n != 0; }},
    {"engine_queries", 0, 1,
     [](const ConnectionConfig& config) -> std::int64_t { return config.engine_queries ? 1 : 0; },
     [](ConnectionConfig& config, std::int64_t n) { config.engine_queries = n != 0; }},
    {"memory_limit", 1 << 20, INT64_MAX, [](const ConnectionConfig& config) { return config.memory.limit(); },
     set_memory_limit},
    {"batch_rows", 1, Batch::kRows,
     [](const ConnectionConfig& config) { return static_cast<std::int64_t>(config.batch_rows); },
     [](ConnectionConfig& config, std::int64_t n) { config.batch_rows = static_cast<std::size_t>(n); }},
}};

const ConfigSetting& setting_named(std::string_view name) {
  std::vector<std::string> names;
  for (const ConfigSetting& setting : kSettings) {
    if (same_name(setting.name, name)) return setting;
    names.emplace_back(setting.name);
  }
  throw Error("there is no setting " + describe(Value::of_text(name)) + "; " + suggest(name, names));
}

std::int64_t value_for(const ConfigSetting& setting, Value value) {
  const bool is_switch = setting.most == 1;
  if (is_switch && value.is_text()) {
    const std::string word = to_lower(trim(value.bytes()));
    if (word == "true" || word == "on" || word == "yes") return 1;
    if (word == "false" || word == "off" || word == "no") return 0;
  }
  const Value number = parse_number(value, {}).number;
  std::int64_t whole = number.is_integer() ? number.integer() : 0;
  const bool is_whole = number.is_integer() || (number.is_real() && whole_number(number.real(), whole));
  if (is_whole && whole >= setting.least && whole <= setting.most) return whole;
  const std::string least = std::to_string(setting.least);
  const std::string range = setting.most == INT64_MAX
                                ? "a number of bytes, at least " + least
                                : "a whole number from " + least + " to " + std::to_string(setting.most);
  throw Error(describe(value) + " is no value for " + std::string(setting.name) + "; give " +
              (is_switch ? "true or false" : range));
}

void almanac_config(const Call& call) {
  const ConfigSetting& setting = setting_named(trim(call.text(0)));
  ConnectionConfig& config = call.connection().config();
  if (call.size() > 1) setting.set(config, value_for(setting, call[1]));
  call.result(Value::of_integer(setting.get(config)));
}

}  // namespace

Function config_function() {
  return {.name = "almanac_config",
          .arguments = "name[, value]",
          .help = "Reads or sets this connection's threads, parallel_scan, engine_queries, memory_limit or batch_rows",
          .least = 1,
          .most = 2,
          .effect = Effect::kDirect,
          .scalar = almanac_config};
}

}  // namespace almanac
