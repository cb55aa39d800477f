// A statement's bytecode, as EXPLAIN lists it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sqlite/database.h"

namespace almanac {

struct Instruction {
  std::string opcode;
  std::int64_t p1, p2, p3;
  std::string p4;
};

// The statement's own program, and then those of its triggers. None where it cannot be explained.
inline std::vector<std::vector<Instruction>> programs_of(sqlite::Database db, const std::string& sql) {
  std::vector<std::vector<Instruction>> programs;
  sqlite::problem_of([&] {
    for (sqlite::Statement row = db.prepare("EXPLAIN " + sql); row.step();) {
      if (programs.empty() || row.integer(0) == 0) programs.emplace_back();
      programs.back().push_back({row.text(1), row.integer(2), row.integer(3), row.integer(4), row.text(5)});
    }
  });
  return programs;
}

}  // namespace almanac
