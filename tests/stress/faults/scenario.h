// A scenario is a file of SQL statements. Those before the line `-- Steps` set the scene; each one after it is a step
// that is put through every fault, on the database that the steps before it leave.
//
// A step that follows a line `-- Resumable` may stop halfway, provided that running it again finishes the work.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stress {

struct Step {
  std::string sql;
  bool resumable = false;
};

struct Scenario {
  std::string setup;
  std::vector<Step> steps;
};

Scenario read_scenario(const std::filesystem::path& file);

}  // namespace stress
