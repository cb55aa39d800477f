#include "engine/table/family.h"

#include <memory>
#include <optional>

#include "history/history.h"

namespace almanac {
namespace {

void history_load(const Call& call) {
  const auto dimension =
      std::static_pointer_cast<history::History>(call.connection().find(history::kModule, call.text(0)));
  const std::optional<Value> time = call.size() > 1 ? std::optional(call[1]) : std::nullopt;
  call.result(Value::of_integer(naming_errors(call.text(0), [&] { return dimension->load(time); })));
}

}  // namespace

Family history_family() {
  return {.modules = {history::history_module()},
          .functions = {{"history_load", "history[, time]",
                         "Loads a history from its input; gives the number of business keys that changed", 1, 2,
                         Effect::kDirect, history_load}}};
}

}  // namespace almanac
