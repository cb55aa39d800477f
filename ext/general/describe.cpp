#include "general/describe.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/bind/front_end.h"
#include "engine/runtime/json.h"
#include "engine/scan/execution_context.h"
#include "values/text.h"

namespace almanac {
namespace {

// null for an empty one.
std::string json_text(JsonWriter& json, std::string_view text) {
  return text.empty() ? "null" : json.value(Value::of_text(text));
}

std::string json_boolean(bool truth) { return truth ? "true" : "false"; }

// The members' values are JSON already.
std::string json_object(std::initializer_list<std::pair<std::string_view, std::string>> members) {
  std::vector<std::string> written;
  for (const auto& [name, json] : members) written.push_back(enclose(name, '"') + ":" + json);
  return "{" + join(written, ",") + "}";
}

template <class Items, class Write>
std::string json_array(const Items& items, const Write& write) {
  std::vector<std::string> written(items.size());
  std::ranges::transform(items, written.begin(), write);
  return "[" + join(written, ",") + "]";
}

const Module& module_named(const Connection& connection, std::string_view name) {
  std::vector<std::string> names;
  for (const Family& family : connection.families()) {
    for (const Module& module : family.modules) {
      if (module.table == nullptr) continue;
      if (same_name(module.name, name)) return module;
      names.emplace_back(module.name);
    }
  }
  throw Error("there is no operator " + std::string(name) + "; " + suggest(name, names));
}

std::string_view type_name(const Column& column) {
  constexpr std::array<std::string_view, 5> kNames{"", "integer", "real", "text", "blob"};
  return kNames[static_cast<std::size_t>(column.usual_type())];
}

// The same for the model's own inputs, which can be cut only by columns that they hold themselves.
Partitioning behind_model(const Partitioning& of_report) {
  Partitioning made{.needs_key = true, .obstacle = of_report.obstacle};
  for (const std::vector<InputColumn>& key : of_report.keys) {
    std::vector<InputColumn> cells;
    std::vector<const Input*> inputs;
    for (const InputColumn part : key) {
      const std::optional<InputColumn> cell = part.input->state().supplied->cell_behind(part.column);
      if (cell && !cell->input->is_computed(cell->column)) inputs.push_back(cells.emplace_back(*cell).input);
    }
    if (cells.size() < key.size() || (!made.keys.empty() && inputs != made.divided)) continue;
    made.divided = std::move(inputs);
    made.keys.push_back(std::move(cells));
  }
  if (made.keys.empty() && made.obstacle.empty())
    made.obstacle = "no dimension is a column of the facts themselves; add one that is, or use one database";
  return made;
}

std::string describe_input(const Input& input, bool has_spans, const Partitioning& partitioning, JsonWriter& json) {
  const auto span = [](const Option& written) {
    const std::array ends{written.offset(), written.offset() + written.source().size()};
    return json_array(ends, [](std::size_t at) { return std::to_string(at); });
  };
  return json_object({{"table", json_text(json, input.name())},
                      {"spans", has_spans ? json_array(input.state().written, span) : "[]"},
                      {"divided", json_boolean(std::ranges::count(partitioning.divided, &input) > 0)}});
}

std::string describe_operator(const Operator& definition, std::size_t options_end, JsonWriter& json) {
  const Partitioning& own = definition.schema().partitioning;
  const SuppliedRows* supplied = own.divided.empty() ? nullptr : own.divided[0]->state().supplied.get();
  const Operator* model = supplied != nullptr ? supplied->front_end.get() : nullptr;
  const Partitioning partitioning = model != nullptr ? behind_model(own) : own;
  const auto& inputs = (model != nullptr ? *model : definition).inputs();
  const auto column = [&](const Column& each) {
    return json_object({{"name", json_text(json, each.name)},
                        {"type", json_text(json, type_name(each))},
                        {"hidden", json_boolean(each.hidden)}});
  };
  const auto key_column = [&](InputColumn each) {
    const auto position = std::ranges::find(inputs, each.input, &std::unique_ptr<Input>::get) - inputs.begin();
    return json_object(
        {{"input", std::to_string(position)}, {"column", json_text(json, each.input->source_name(each.column))}});
  };
  const bool is_silent = partitioning.divided.empty() && partitioning.obstacle.empty();
  ExecutionContext context(definition, /*listed=*/false);
  const std::optional<std::string> shared = definition.options_for_other_parts(context);
  return json_object(
      {{"operator", json_text(json, definition.identity().module)},
       {"obstacle",
        json_text(json, is_silent ? "it needs all of its input at once; use one database" : partitioning.obstacle)},
       {"columns", json_array(definition.schema().columns, column)},
       {"model", json_text(json, model != nullptr ? model->identity().name : "")},
       {"inputs",
        json_array(inputs,
                   [&](const auto& input) { return describe_input(*input, model == nullptr, partitioning, json); })},
       {"keys", json_array(partitioning.keys, [&](const auto& key) { return json_array(key, key_column); })},
       {"options_end", std::to_string(options_end)},
       {"needs_key", json_boolean(partitioning.needs_key)},
       {"shared_options", shared ? json.value(Value::of_text(*shared)) : "null"}});
}

void almanac_describe(const Call& call) {
  const std::string_view text = call.text(0);
  const std::vector<Token> tokens = tokenize(text);
  if (tokens.size() < 3 || !tokens[1].is("(") || closing_parenthesis(tokens, 1) != tokens.size() - 1) {
    throw Error("a definition is what follows USING, such as squash(input=sales, dimensions=region)");
  }
  const Module& module = module_named(call.connection(), tokens[0].unquoted());
  const std::string name(module.name);
  const auto start = static_cast<std::size_t>(tokens[1].text.data() + 1 - text.data());
  const auto end = static_cast<std::size_t>(tokens.back().text.data() - text.data());
  const Token& closing = tokens[tokens.size() - (tokens[tokens.size() - 2].is(",") ? 3 : 2)];
  const auto last = static_cast<std::size_t>(closing.text.data() + closing.text.size() - text.data());
  const Options options(text.substr(start, end - start), module.options, "", start);
  JsonWriter json(call.connection().db());
  if (module.stores && (module.storing_option.empty() || options.boolean(module.storing_option, false))) {
    const std::string advice =
        module.storing_option.empty() ? "run it there" : "leave out " + std::string(module.storing_option);
    return call.result(Value::of_text(
        json_object({{"operator", json_text(json, name)},
                     {"obstacle", json_text(json, "it stores rows, which takes one database; " + advice)}})));
  }
  const Nesting nesting(call.connection());
  const std::shared_ptr<Operator> definition =
      BindContext::build(call.connection(), {name, "main", name}, options, BindContext::Mode::kTransient, module.table);
  call.result(Value::of_text(describe_operator(*definition, last, json)));
}

}  // namespace

Function describe_function() {
  return {.name = "almanac_describe",
          .arguments = "definition",
          .help = "A definition's columns and inputs as JSON, and how the inputs may be partitioned",
          .least = 1,
          .most = 1,
          .effect = Effect::kDirect,
          .scalar = almanac_describe};
}

}  // namespace almanac
