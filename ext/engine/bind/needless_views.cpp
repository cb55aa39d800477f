#include "engine/bind/needless_views.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "engine/bind/input_binder.h"

namespace almanac {
namespace {

std::vector<std::shared_ptr<Operator>> owners_of_needless_views(Connection& connection) {
  std::vector<std::shared_ptr<Operator>> found;
  for (const Identity& table : connection.tables()) {
    if (sqlite3_db_readonly(connection.db().handle(), table.schema.c_str()) != 0) continue;
    sqlite::problem_of([&] {
      if (std::shared_ptr<Operator> definition = connection.find(table); has_needless_view(*definition))
        found.push_back(std::move(definition));
    });
  }
  return found;
}

}  // namespace

bool has_needless_view(const Operator& definition) {
  return std::ranges::any_of(definition.inputs(), [](const auto& input) { return input->state().view_is_needless; });
}

bool has_needless_views(Connection& connection) { return !owners_of_needless_views(connection).empty(); }

void release_needless_views(Connection& connection) {
  for (const std::shared_ptr<Operator>& definition : owners_of_needless_views(connection)) {
    for (std::size_t i = 0; i < definition->inputs().size(); ++i) {
      InputState state = definition->inputs()[i]->state();
      if (state.view_is_needless) InputBinder(connection, definition->identity(), i, state).release_companion();
    }
  }
}

}  // namespace almanac
