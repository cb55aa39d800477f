// The operator is read as a query for all its rows would read it, but its scans are only opened. Each way of reading
// then says what it would do, or why it cannot serve.
#include "general/explain.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/core/operator_names.h"
#include "engine/scan/execution_context.h"
#include "sqlite/barrier.h"
#include "values/text.h"

namespace almanac {
namespace {

struct ExplainedStep {
  std::string input;  // empty for the operator itself
  std::string sentence;
};

std::vector<Explanation> explanation_of(const Operator& definition) {
  std::vector<Explanation> explanation;
  ExecutionContext context(definition, /*listed=*/false);
  context.explain_into(explanation);
  // With no rows and no parameters it may well fail, but by then it has asked for its inputs.
  sqlite::problem_of([&] { context.run({}, {}); });
  for (const std::unique_ptr<Input>& input : definition.inputs()) {
    if (std::ranges::count(explanation, input.get(), &Explanation::input) > 0) continue;
    if (input->origin() && front_end_named(definition.connection(), *input->origin())) {
      context.explain(input.get(), "It is a model, whose own tables are read.");
      continue;
    }
    if (input->missing()) {
      context.explain(input.get(), "It is missing: " + input->problem() + ".");
      continue;
    }
    ScanRequest all{*input, {}};
    for (std::size_t column = 0; column < input->size(); ++column) {
      if (input->state().slots[column].used) all.columns.push_back(column);
    }
    context.explain(input.get(), "A plain read of " + definition.identity().name +
                                     " does not go through it. Where all of it is needed:");
    context.scan(all, [](Row /*row*/) {});
  }
  return explanation;
}

std::vector<ExplainedStep> steps_of(Connection& connection, Value name) {
  if (!name.is_text()) throw Error("the name is " + describe(name) + "; give that of an operator");
  const std::shared_ptr<Operator> definition = connection.find(operator_named(connection, name.bytes()));
  const Nesting nesting(connection);
  const auto& inputs = definition->inputs();
  std::vector<ExplainedStep> steps;
  for (Explanation& part : explanation_of(*definition)) {
    std::string input;
    if (part.input != nullptr) {
      const auto position = std::ranges::find(inputs, part.input, &std::unique_ptr<Input>::get) - inputs.begin();
      input = part.input->name().empty() ? "input " + std::to_string(position + 1) : part.input->name();
    }
    const std::size_t earlier = steps.size();
    for (std::string& sentence : part.sentences) {
      const auto is_same = [&](const ExplainedStep& step) { return step.input == input && step.sentence == sentence; };
      if (std::ranges::none_of(std::span(steps).first(earlier), is_same)) steps.push_back({input, std::move(sentence)});
    }
  }
  return steps;
}

void almanac_explain(const Call& call) {
  std::vector<std::string> lines;
  std::string input;
  for (const ExplainedStep& step : steps_of(call.connection(), call[0])) {
    if (std::exchange(input, step.input) != step.input && !input.empty()) lines.push_back(input + ":");
    lines.push_back((input.empty() ? "" : "  ") + step.sentence);
  }
  call.result(Value::of_text(join(lines, "\n")));
}

class ExplainTable : public Operator {
 public:
  explicit ExplainTable(BindContext& /*context*/) {
    schema_ = {.columns = {{"input", "TEXT", Collation::kNoCase}, {"detail", "TEXT"}}, .arguments = {"name"}};
  }

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    auto rows = std::make_unique<RowList>();
    for (const ExplainedStep& step : steps_of(connection(), context.argument(0)))
      rows->add({step.input.empty() ? Value{} : Value::of_text(step.input), Value::of_text(step.sentence)});
    return rows;
  }
};

}  // namespace

Function explain_function() {
  return {.name = "almanac_explain",
          .arguments = "name",
          .help = "How an operator reads each of its inputs, and what keeps it from a faster way",
          .least = 1,
          .most = 1,
          .effect = Effect::kDirect,
          .scalar = almanac_explain};
}

Module explain_module() {
  return {.name = "almanac_explain",
          .help = "The same as the function, with a row for each sentence",
          .eponymous = define<ExplainTable>,
          .eponymous_in_views = false};
}

}  // namespace almanac
