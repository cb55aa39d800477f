#include "engine/vtab/running_statements.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/vtab/program.h"
#include "options/tokenizer.h"
#include "values/text.h"

namespace almanac {
namespace {

std::vector<std::string> running_sql(sqlite::Database db) {
  std::vector<std::string> found;
  for (sqlite3_stmt* each : db.statements()) {
    if (const char* sql = sqlite3_stmt_busy(each) != 0 ? sqlite3_sql(each) : nullptr) found.emplace_back(sql);
  }
  return found;
}

using Trees = std::set<std::pair<std::int64_t, std::int64_t>>;  // database and root page

// The b-trees that a statement and its triggers open with `opcode`. Nothing where a virtual table hides some, or where
// its program is not as expected.
std::optional<Trees> trees_of(sqlite::Database db, const std::string& sql, std::string_view opcode,
                              std::string_view opaque) {
  Trees trees;
  for (const std::vector<Instruction>& program : programs_of(db, sql)) {
    for (const Instruction& each : program) {
      if (each.opcode == opaque || each.opcode == "Clear") return std::nullopt;
      if (each.opcode == opcode) trees.emplace(each.p3, each.p2);
    }
  }
  return trees.empty() ? std::nullopt : std::optional(trees);
}

bool mentions_rowid(std::string_view sql) {
  const auto is_rowid = [](const Token& token) {
    const std::string name = to_lower(token.unquoted());
    return name == "rowid" || name == "_rowid_" || name == "oid";
  };
  const std::string lower = to_lower(sql);
  if (lower.find("rowid") == std::string::npos && lower.find("oid") == std::string::npos) return false;
  try {
    return std::ranges::any_of(tokenize(sql), is_rowid);
  } catch (const Error&) {
    return true;
  }
}

// True also where the statement cannot be explained.
bool reads_virtual_rowid(sqlite::Database db, const std::string& sql) {
  std::set<std::int64_t> virtual_cursors;
  std::set<std::int64_t> asked;
  const std::vector<std::vector<Instruction>> programs = programs_of(db, sql);
  if (programs.empty()) return true;
  for (const std::vector<Instruction>& program : programs) {
    for (const Instruction& each : program) {
      if (each.opcode == "VOpen") virtual_cursors.insert(each.p1);
      if (each.opcode == "Rowid") asked.insert(each.p1);
    }
  }
  return std::ranges::any_of(asked, [&](std::int64_t cursor) { return virtual_cursors.contains(cursor); });
}

// The key of an index is shown as k(2,B,-NOCASE), where B or nothing is BINARY, and a minus is DESC.
std::string collation_in(std::span<const Instruction> program, std::int64_t cursor, std::int64_t field) {
  const auto open = std::ranges::find_if(
      program, [&](const Instruction& each) { return each.p1 == cursor && each.opcode.starts_with("Open"); });
  if (open == program.end()) return {};
  if (open->opcode == "OpenDup") return collation_in(program, open->p2, field);
  std::string_view key = open->p4;
  for (; field >= 0; --field) {
    if (key.find(',') == std::string_view::npos) return {};
    key.remove_prefix(key.find(',') + 1);
  }
  key = key.substr(0, key.find_first_of(",)")).substr(key.starts_with('-') ? 1 : 0);
  return key == "B" ? "" : std::string(key);
}

// VFilter's values lie in the registers from P3 + 2 on. VInitIn puts a whole list there. A part of a row value looks
// like a column of a join, except that it is read again after VFilter, to be tested.
void find_in_operands(std::span<const Instruction> program, std::size_t filter, std::size_t values,
                      std::map<std::size_t, InOperand>& found) {
  const auto note = [&](std::int64_t target, bool of_row_value, std::int64_t cursor, std::int64_t field) {
    const auto position = static_cast<std::uint64_t>(target - program[filter].p3 - 2);
    if (position >= values) return;
    InOperand& operand = found[static_cast<std::size_t>(position)];
    operand.of_row_value |= of_row_value;
    if (operand.collation.empty()) operand.collation = collation_in(program, cursor, field);
  };
  for (std::size_t at = 0; at < program.size(); ++at) {
    const Instruction& each = program[at];
    if (each.opcode == "VInitIn") note(each.p2, false, each.p1, 0);
    if (each.opcode == "Column" && at > filter) note(each.p3, true, each.p1, each.p2);
  }
}

// A constant is loaded once, into a register of its own.
std::optional<std::string> literal_in(std::span<const Instruction> program, std::int64_t target) {
  std::optional<std::string> found;
  for (const Instruction& each : program) {
    if (each.p2 != target || (each.opcode != "String8" && each.opcode != "Variable")) continue;
    if (found || each.opcode == "Variable") return std::nullopt;
    found = each.p4;
  }
  return found;
}

void find_reads(std::span<const Instruction> program, std::int64_t cursor, std::vector<ColumnRead>& found) {
  for (std::size_t at = 0; at + 1 < program.size(); ++at) {
    if (program[at].opcode != "VColumn" || program[at].p1 != cursor) continue;
    const Instruction& next = program[at + 1];
    const bool is_matched = next.opcode == "Function" && next.p4 == "like(2)" && next.p2 + 1 == program[at].p3;
    found.push_back(
        {static_cast<std::size_t>(program[at].p2), is_matched ? literal_in(program, next.p2) : std::nullopt});
  }
}

}  // namespace

std::optional<std::vector<ColumnRead>> columns_read(sqlite::Database db, std::string_view start_of_plan) {
  std::vector<ColumnRead> found;
  bool has_loop = false;
  for (const std::string& sql : running_sql(db)) {
    for (const std::vector<Instruction>& program : programs_of(db, sql)) {
      for (const Instruction& each : program) {
        if (each.opcode != "VFilter" || !each.p4.starts_with(start_of_plan)) continue;
        has_loop = true;
        find_reads(program, each.p1, found);
      }
    }
  }
  return has_loop ? std::optional(found) : std::nullopt;
}

std::map<std::size_t, InOperand> in_operands(sqlite::Database db, std::string_view plan, std::size_t values) {
  std::map<std::size_t, InOperand> found;
  for (const std::string& sql : running_sql(db)) {
    for (const std::vector<Instruction>& program : programs_of(db, sql)) {
      for (std::size_t at = 0; at < program.size(); ++at) {
        if (program[at].opcode == "VFilter" && program[at].p4 == plan) find_in_operands(program, at, values, found);
      }
    }
  }
  return found;
}

bool may_name_rowid(sqlite::Database db) {
  return std::ranges::any_of(
      running_sql(db), [&](const std::string& sql) { return mentions_rowid(sql) && reads_virtual_rowid(db, sql); });
}

bool may_feed_on_own_output(const Operator& definition) {
  const sqlite::Database db = definition.connection().db();
  std::set<const Input*> inputs;
  for (const Column& column : definition.schema().columns) {
    for (const InputColumn target : column.filters) inputs.insert(target.input);
  }
  for (sqlite3_stmt* writer : db.writers()) {
    const char* sql = sqlite3_sql(writer);
    const std::optional<Trees> written = sql == nullptr ? std::nullopt : trees_of(db, sql, "OpenWrite", "VUpdate");
    if (!written) return true;
    for (const Input* input : inputs) {
      const std::optional<Trees> read = trees_of(db, "SELECT * FROM " + input->relation().from, "OpenRead", "VOpen");
      if (!read || std::ranges::any_of(*read, [&](const auto& tree) { return written->contains(tree); })) return true;
    }
  }
  return false;
}

}  // namespace almanac
