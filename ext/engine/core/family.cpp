// Registers declared functions with SQLite.
#include "engine/core/family.h"

#include "sqlite/barrier.h"

namespace almanac {
namespace {

struct Binding {
  std::shared_ptr<Connection> connection;
  const Function& function;
  int number;
};

const Binding& binding_of(sqlite3_context* context) { return *static_cast<const Binding*>(sqlite3_user_data(context)); }

template <class Work>
void on_call(sqlite3_context* context, int count, sqlite3_value** values, const Work& work) {
  const Binding& binding = binding_of(context);
  sqlite::guarded(binding.function.name, context, [&] {
    binding.connection->config().memory.run([&] {
      work(binding.function, Call(*binding.connection, context, {values, static_cast<std::size_t>(count)}));
    });
  });
}

void check_count(const Function& function, int count) {
  if (count >= function.least && count <= function.most) return;
  throw Error("wrong number of arguments; call it as " + std::string(function.name) + "(" +
              std::string(function.arguments) + ")");
}

// What SQLite keeps, zeroed at first, for one group of an aggregate.
struct AggregateContext {
  Aggregate* state;
  bool failed;  // a call threw, and may have left the state half changed
};

template <void (Aggregate::*kMember)(const Call&)>
void call_state(const Function& function, const Call& call) {
  auto* group = static_cast<AggregateContext*>(sqlite3_aggregate_context(call.context(), sizeof(AggregateContext)));
  if (group == nullptr) throw std::bad_alloc();
  // SQLite asks for a final value even as it cleans up after the failure.
  if (group->failed) throw Error("an earlier row failed");
  if (group->state == nullptr) {
    group->state = function.aggregate().release();
    call.connection().config().memory.hold();
  }
  group->failed = true;
  (group->state->*kMember)(call);
  group->failed = false;
}

void call_scalar(sqlite3_context* context, int count, sqlite3_value** values) {
  on_call(context, count, values, [&](const Function& function, const Call& call) {
    check_count(function, count);
    function.scalar(call);
  });
}

template <void (Aggregate::*kMember)(const Call&)>
void call_with_row(sqlite3_context* context, int count, sqlite3_value** values) {
  on_call(context, count, values, [&](const Function& function, const Call& call) {
    check_count(function, count);
    call_state<kMember>(function, call);
  });
}

void call_value(sqlite3_context* context) { on_call(context, 0, nullptr, call_state<&Aggregate::result>); }

void call_final(sqlite3_context* context) {
  call_value(context);
  const auto* group = static_cast<const AggregateContext*>(sqlite3_aggregate_context(context, 0));
  if (group == nullptr || group->state == nullptr) return;
  MemoryBudget& memory = binding_of(context).connection->config().memory;
  const MemoryBudget::Counting counting(&memory);
  delete group->state;
  memory.release();
}

int flags_of(Effect effect) {
  if (effect == Effect::kPure) return SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
  if (effect == Effect::kWarns) return SQLITE_INNOCUOUS;
  return effect == Effect::kDirect ? SQLITE_DIRECTONLY : 0;
}

}  // namespace

void install_function(const std::shared_ptr<Connection>& connection, const Function& function, int number) {
  const sqlite::Database db = connection->db();
  const std::string name(function.name);
  const int count = function.least == function.most ? function.least : -1;
  const int flags = SQLITE_UTF8 | flags_of(function.effect);
  auto* binding = new Binding{connection, function, number};
  const auto release = [](void* data) { delete static_cast<Binding*>(data); };
  db.check(function.scalar != nullptr
               ? sqlite3_create_function_v2(db.handle(), name.c_str(), count, flags, binding, call_scalar, nullptr,
                                            nullptr, release)
               : sqlite3_create_window_function(db.handle(), name.c_str(), count, flags, binding,
                                                call_with_row<&Aggregate::add>, call_final, call_value,
                                                call_with_row<&Aggregate::remove>, release));
}

void Call::remember(int slot, std::shared_ptr<void> kept) const {
  sqlite3_set_auxdata(context_, slot, new std::shared_ptr<void>(std::move(kept)),
                      [](void* data) { delete static_cast<std::shared_ptr<void>*>(data); });
}

// SQLite keeps data under a negative number for the whole statement, and shares it between calls, as for its JSON
// cache.
int Call::statement_slot() const { return -0x616c6d00 - binding_of(context_).number; }

// With no statement there is nowhere to keep data. So it is too where memory has run out, but then the statement fails.
bool Call::is_estimate() const {
  constexpr int kSlot = -0x616c6cff;
  static char mark = 0;
  sqlite3_set_auxdata(context_, kSlot, &mark, nullptr);
  return sqlite3_get_auxdata(context_, kSlot) == nullptr;
}

std::string_view Call::function_name() const { return binding_of(context_).function.name; }

}  // namespace almanac
