#include "engine/vtab/compared_dates.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "engine/vtab/program.h"
#include "measures/time_comparison.h"
#include "values/number.h"
#include "values/time_parser.h"

namespace almanac {
namespace {

using SqliteText = std::unique_ptr<char, void (*)(void*)>;

// A number of up to seven digits may be meant as a year, or as another period's name.
bool is_whole_date(Value value, const TimeFormat& times) {
  const auto reads_as = [&](const TimeFormat& format) { return parse_time(value, format).outcome == Outcome::kOk; };
  if (const Value number = with_numeric_affinity(value); number.is_number())
    return number.number() >= 10'000'000 && (reads_as({}) || reads_as(times));
  return reads_as(times) || reads_as({.date_order = DateOrder::kDayFirst}) ||
         reads_as({.date_order = DateOrder::kMonthFirst});
}

bool has_date(std::string_view text) {
  while (!text.empty() && !starts_as_iso_date(text)) text.remove_prefix(1);
  return !text.empty();
}

// Follows the column and the dates through registers, sorters and IN lists, in the order of the listing. Registers are
// used again, so an instruction that is not known here clears all that it might name.
class DateTracer {
 public:
  DateTracer(std::string_view table, std::size_t column, std::vector<OwnedValue>& found)
      : table_(table), column_(static_cast<std::int64_t>(column)), found_(found) {}

  void run(std::span<const Instruction> program) {
    // The first instruction jumps to the last ones, which load constants into registers of their own.
    const auto body = std::min(static_cast<std::size_t>(program[0].p2), program.size());
    for (const Instruction& each : program.subspan(body)) {
      if (const Content date = date_in(each); !date.dates.empty()) constants_[each.p2] = date;
    }
    for (const Instruction& each : program.first(body)) step(each);
  }

 private:
  struct Content {
    bool is_column = false;
    std::vector<OwnedValue> dates = {};
  };
  using Fields = std::map<std::int64_t, Content>;

  static Content date_in(const Instruction& load) {
    if (load.opcode == "String8" && has_date(load.p4)) return {.dates = {OwnedValue(Value::of_text(load.p4))}};
    if (load.opcode == "Integer" && load.p1 >= 10'000'000) return {.dates = {OwnedValue(Value::of_integer(load.p1))}};
    return {};
  }

  Content held_in(std::int64_t place) { return constants_.contains(place) ? constants_[place] : registers_[place]; }

  void meet(const Content& a, const Content& b) {
    if (a.is_column) found_.insert(found_.end(), b.dates.begin(), b.dates.end());
    if (b.is_column) found_.insert(found_.end(), a.dates.begin(), a.dates.end());
  }

  void insert_record(Fields& cursor) {
    for (const auto& [field, content] : std::exchange(record_, {})) {
      cursor[field].is_column |= content.is_column;
      cursor[field].dates.insert(cursor[field].dates.end(), content.dates.begin(), content.dates.end());
    }
  }

  void step(const Instruction& each) {
    const auto is = [&](std::string_view opcodes) { return opcodes.find(" " + each.opcode + " ") != opcodes.npos; };
    if (is(" Eq Ne Lt Le Gt Ge ")) {
      meet(held_in(each.p1), held_in(each.p3));
    } else if (is(" Found NotFound ")) {
      meet({.dates = cursors_[each.p1][0].dates}, held_in(each.p3));
    } else if (is(" VOpen ")) {
      cursors_[each.p1][column_].is_column = each.p4 == table_;
    } else if (is(" VColumn Column ")) {
      registers_[each.p3] = {.is_column = cursors_[each.p1][each.p2].is_column};
    } else if (is(" String8 Integer Null Variable ZeroOrNull ")) {
      registers_[each.p2] = date_in(each);
    } else if (is(" Copy SCopy ")) {
      for (std::int64_t i = 0; i <= each.p3; ++i) registers_[each.p2 + i] = held_in(each.p1 + i);
    } else if (is(" MakeRecord ")) {
      record_.clear();
      for (std::int64_t i = 0; i < each.p2; ++i) record_[i] = held_in(each.p1 + i);
      registers_.erase(each.p3);
    } else if (is(" SorterInsert IdxInsert Insert ")) {
      insert_record(cursors_[each.p1]);
    } else if (is(" SorterData ")) {
      cursors_[each.p3] = cursors_[each.p1];
    } else if (is(" BitAnd ")) {
      registers_.erase(each.p3);
    } else if (!is(" Goto Once If IfNot IsNull NotNull Affinity Yield EndCoroutine InitCoroutine VNext ")) {
      for (const std::int64_t named : {each.p1, each.p2, each.p3}) registers_.erase(named);
    }
  }

  std::string_view table_;
  std::int64_t column_;
  std::vector<OwnedValue>& found_;
  Fields constants_, registers_, record_;
  std::map<std::int64_t, Fields> cursors_;
};

}  // namespace

void reject_whole_dates(std::span<const Filter> comparisons, std::size_t column, const std::string& name,
                        const TimeFormat& times, std::string_view remedy, Diagnostics& diagnostics) {
  for (const Filter& filter : comparisons) {
    if (filter.column != column) continue;
    for (const OwnedValue& compared : filter.values) {
      const Value value = compared.get();
      if (!is_whole_date(value, times)) continue;
      return diagnostics.reject(WarningKind::kPeriodAsDate, name, value, {}, [&] {
        return name + " holds the names of periods, which are compared with the date " + describe(value) +
               " as text, so periods can be lost; compare with a period's name, or " + std::string(remedy);
      });
    }
  }
}

std::vector<OwnedValue> compared_dates(sqlite::Database db, const sqlite3_vtab& table, std::size_t column,
                                       bool bound_only) {
  std::vector<std::string> texts;
  for (sqlite3_stmt* each : db.statements()) {
    const char* sql = sqlite3_stmt_busy(each) != 0 ? sqlite3_sql(each) : nullptr;
    if (sql == nullptr) continue;
    const SqliteText bound(sqlite3_bind_parameter_count(each) > 0 ? sqlite3_expanded_sql(each) : nullptr, sqlite3_free);
    if (bound && has_date(bound.get())) {
      texts.emplace_back(bound.get());
    } else if (!bound_only) {
      texts.emplace_back(sql);
    }
  }
  const SqliteText name(sqlite3_mprintf("vtab:%p", static_cast<const void*>(&table)), sqlite3_free);
  if (!name) throw std::bad_alloc();
  std::vector<OwnedValue> found;
  for (const std::string& sql : texts) {
    for (const std::vector<Instruction>& program : programs_of(db, sql))
      DateTracer(name.get(), column, found).run(program);
  }
  return found;
}

}  // namespace almanac
