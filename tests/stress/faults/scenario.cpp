#include "faults/scenario.h"

#include <sqlite3.h>

#include <fstream>
#include <stdexcept>
#include <utility>

namespace stress {

Scenario read_scenario(const std::filesystem::path& file) {
  Scenario scenario;
  std::ifstream lines(file);
  std::string line;
  while (std::getline(lines, line) && line != "-- Steps") scenario.setup += line + '\n';
  Step step;
  while (std::getline(lines, line)) {
    if (line == "-- Resumable") step.resumable = true;
    if (line.empty() || line.starts_with("--")) continue;
    step.sql += line + '\n';
    if (sqlite3_complete(step.sql.c_str()) != 0) scenario.steps.push_back(std::exchange(step, {}));
  }
  if (scenario.steps.empty() || !step.sql.empty()) {
    throw std::runtime_error(file.string() + " needs a line `-- Steps`, and whole statements after it");
  }
  return scenario;
}

}  // namespace stress
