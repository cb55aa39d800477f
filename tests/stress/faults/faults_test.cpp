// Puts each step of each scenario through each fault: at a seeded sample of its requests, or in a long run at all.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <random>
#include <tuple>

#include "faults/trial.h"

namespace stress {
namespace {

constexpr std::array kResourceNames{"memory", "io", "disk", "interrupt"};
constexpr std::array kManners{Manner{false, false, true}, Manner{true, false, false}, Manner{false, true, false},
                              Manner{true, true, true}};
constexpr int kMostProblems = 3;  // for one step

class Installation : public testing::Environment {
  void SetUp() override { injector.install(); }
};
const auto* const kInstallation = testing::AddGlobalTestEnvironment(new Installation);

// How many requests are tried for each step and manner.
std::size_t sample_size() {
  if (const char* size = std::getenv("ALMANAC_FAULTS")) return std::stoul(size);
  return is_long_run() ? SIZE_MAX : 6;
}

std::vector<std::int64_t> sample(std::int64_t requests, std::mt19937& random) {
  std::vector<std::int64_t> all(requests);
  std::iota(all.begin(), all.end(), 0);
  std::ranges::shuffle(all, random);
  all.resize(std::min(all.size(), sample_size()));
  return all;
}

struct Tally {
  std::int64_t injected = 0;
  std::int64_t possible = 0;
};

void put_through(const std::filesystem::path& file, const Step& step, Resource resource, std::mt19937& random,
                 Tally& faults) {
  int problems = 0;
  for (const Manner manner : kManners) {
    if (manner.wal && (resource == Resource::kMemory || resource == Resource::kTime)) continue;
    const Trials trials(file, step, manner, resource);
    faults.possible += 2 * trials.requests();
    for (const std::int64_t at : sample(trials.requests(), random)) {
      for (const bool lasting : {false, true}) {
        ++faults.injected;
        const std::string problem = trials.problem_under({resource, at, lasting});
        if (problem.empty()) continue;
        ADD_FAILURE() << step.sql << (lasting ? "from request " : "at request ") << at
                      << (manner.in_transaction ? ", in a transaction" : "") << (manner.wal ? ", in WAL mode" : "")
                      << (manner.by_pages ? ", by pages" : "") << ": " << problem << injector.stack();
        if (++problems == kMostProblems) return;
      }
    }
  }
}

using Case = std::tuple<std::filesystem::path, Resource>;
class Faults : public testing::TestWithParam<Case> {};

TEST_P(Faults, EndCleanly) {
  const auto [path, resource] = GetParam();
  const Scenario scenario = read_scenario(path);
  const Scratch scratch;
  const auto advance = [&](const std::string& sql) {
    const Client client(scratch / "scene", Injector::kVfs);
    client.load();
    client.run(sql);
  };
  advance("PRAGMA page_size = 512;" + scenario.setup);
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  Tally faults;
  for (const Step& step : scenario.steps) {
    put_through(scratch / "scene", step, resource, random, faults);
    advance(step.sql);
  }
  EXPECT_GT(faults.injected, 0);
  std::cout << faults.injected << " of " << faults.possible << " faults injected in " << scenario.steps.size()
            << " steps\n";
}

// SQL takes several instructions for each row.
TEST(Manners, ReadPagesOrUseSql) {
  constexpr int kRows = 2000;
  const Scratch scratch;
  {
    const Client client(scratch / "scene", Injector::kVfs);
    client.load();
    client.run("CREATE TABLE t AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT " + std::to_string(kRows) +
               ") SELECT i FROM n; CREATE VIRTUAL TABLE op USING squash(input=t, dimensions=(), summary=i)");
  }
  for (const Manner manner : kManners) {
    const Trials trials(scratch / "scene", {"SELECT * FROM op"}, manner, Resource::kTime);
    EXPECT_EQ(trials.requests() < kRows, manner.by_pages);
  }
}

// Few allocations fall between two changes to a state, so a sample would miss them.
TEST(Manners, AWindowFunctionSurvivesEachFailedAllocation) {
  const Scratch scratch;
  {
    const Client client(scratch / "scene", Injector::kVfs);
    client.run("CREATE TABLE t(at, x); INSERT INTO t VALUES ('2024-01-01', 1), ('2024-01-02', 2), ('2024-01-03', 4)");
  }
  const Trials trials(scratch / "scene", {"SELECT integral(at, x) OVER (ORDER BY at) FROM t"}, kManners[0],
                      Resource::kMemory);
  ASSERT_GT(trials.requests(), 0);
  for (std::int64_t at = 0; at < trials.requests(); ++at)
    EXPECT_EQ(trials.problem_under({Resource::kMemory, at, false}), "") << "at request " << at;
}

std::vector<std::filesystem::path> scenario_files() {
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(SCENARIOS), {});
  std::ranges::sort(files);
  return files;
}

std::string name_of(const testing::TestParamInfo<Case>& info) {
  const auto& [path, resource] = info.param;
  return path.stem().string() + "_" + kResourceNames.at(static_cast<std::size_t>(resource));
}

INSTANTIATE_TEST_SUITE_P(Scenario, Faults,
                         testing::Combine(testing::ValuesIn(scenario_files()),
                                          testing::Values(Resource::kMemory, Resource::kIo, Resource::kDisk,
                                                          Resource::kTime)),
                         name_of);

}  // namespace
}  // namespace stress
