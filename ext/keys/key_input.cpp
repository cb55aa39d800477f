#include "keys/key_input.h"

#include <string>

#include "engine/bind/bind_context.h"
#include "engine/catalog/catalog.h"
#include "engine/scan/execution_context.h"

namespace almanac {

std::shared_ptr<KeyInput> KeyInput::of(const Call& call) {
  for (std::size_t i = 1; i < call.size(); ++i) {
    if (call[i].is_text()) continue;
    throw Error(
        "it takes the names of a store, an input and its columns, all as text; call supernatural_key_load('customer', "
        "'staging', 'source', 'number')");
  }
  static const OptionList declared = OptionList{{"input", "A table, a view or a query"}} + common_options();
  Options options("", declared);
  options.add("input", catalog::input_source(call.connection().db(), call.text(1)));
  const std::string name(call.function_name());
  return std::static_pointer_cast<KeyInput>(
      BindContext::build(call.connection(), {name, "main", name}, options, BindContext::Mode::kTransient,
                         [&](BindContext& context) { return std::make_unique<KeyInput>(context, call); }));
}

KeyInput::KeyInput(BindContext& context, const Call& call)
    : input_(context.input(context.options().required("input"))) {
  for (std::size_t i = 2; i < call.size(); ++i) columns_.push_back(input_.column(call.text(i), "column"));
  schema_.columns = {{"key"}};
}

void KeyInput::scan(const BatchSink& sink) const {
  const Nesting nesting(connection());  // the input may be a query that calls this function
  ExecutionContext context(*this, /*listed=*/false);
  context.scan_batches({.input = input_, .columns = columns_, .ordered = true}, sink);
}

}  // namespace almanac
