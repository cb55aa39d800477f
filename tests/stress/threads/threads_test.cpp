// Threads that use the extension at once. Under ThreadSanitizer this also finds races that did no harm this time.
#include <gtest/gtest.h>

#include <future>
#include <map>
#include <random>
#include <set>
#include <thread>

#include "client/client.h"

namespace stress {
namespace {

constexpr int kThreads = 4;

int rounds() { return is_long_run() ? 3000 : 60; }

// Calls work(thread) on each of the threads, and returns their results.
template <class Work>
auto together(const Work& work) {
  std::vector<std::future<decltype(work(0))>> futures(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) futures[thread] = std::async(std::launch::async, work, thread);
  std::vector<decltype(work(0))> results(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) results[thread] = futures[thread].get();
  return results;
}

using Keys = std::map<std::string, std::string>;  // by business key

std::string key_of(const Client& client, const std::string& customer) {
  return client.run("SELECT supernatural_key('store', 'crm', " + customer + ")").at(0);
}

// The store holds just the keys that the threads were given, and no two of them are the same.
void expect_agreement(const Client& client, const std::vector<Keys>& given) {
  std::set<std::string> rows;
  for (const Keys& keys : given) {
    for (const auto& [customer, key] : keys) rows.insert(customer + "|" + key);
  }
  const Rows stored = client.run("SELECT business_key ->> 1, key FROM store");
  EXPECT_EQ(std::set(stored.begin(), stored.end()), rows);
  EXPECT_EQ(client.run("SELECT count(DISTINCT key) FROM store").at(0), std::to_string(rows.size()));
  EXPECT_GT(rows.size(), static_cast<std::size_t>(rounds()));
}

class KeyMakers : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override {
    const auto& [journal, key_type] = GetParam();
    first_.load();
    first_.run("PRAGMA synchronous = off; PRAGMA journal_mode = " + journal +
               "; CREATE VIRTUAL TABLE store USING key_store(key_type=" + key_type + ")");
  }

  static std::string any_customer(std::mt19937& random) { return std::to_string(random() % (rounds() * 8)); }

  Scratch scratch_;
  Client first_{scratch_ / "keys.db"};
};

TEST_P(KeyMakers, AgreeAcrossConnections) {
  const auto make_keys = [&](int thread) {
    const Client client(scratch_ / "keys.db");
    sqlite3_busy_timeout(client.handle(), 600'000);
    client.load();
    client.run("PRAGMA synchronous = off");
    std::mt19937 random(thread);
    Keys committed;
    for (int round = 0; round < rounds(); ++round) {
      client.run("BEGIN IMMEDIATE");
      Keys made;
      for (int count = 0; count < 4; ++count) {
        const std::string customer = any_customer(random);
        made[customer] = key_of(client, customer);
      }
      const bool commits = random() % 4 != 0;
      client.run(commits ? "COMMIT" : "ROLLBACK");
      for (const auto& [customer, key] : commits ? made : Keys()) {
        EXPECT_EQ(committed.emplace(customer, key).first->second, key);
      }
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 2000));  // SQLite's locks are not fair.
    }
    return committed;
  };
  expect_agreement(first_, together(make_keys));
}

TEST_P(KeyMakers, AgreeOnOneConnection) {
  const auto make_keys = [&](int thread) {
    std::mt19937 random(thread);
    Keys made;
    for (int round = 0; round < rounds(); ++round) {
      const std::string customer = any_customer(random);
      const std::string key = key_of(first_, customer);
      EXPECT_EQ(made.emplace(customer, key).first->second, key);
    }
    return made;
  };
  expect_agreement(first_, together(make_keys));
}

INSTANTIATE_TEST_SUITE_P(Threads, KeyMakers,
                         testing::Combine(testing::Values("delete", "wal"),
                                          testing::Values("auto_increment", "database_unique", "guid")));

// What connections share is set up on first use, so this runs before any other test has loaded the extension.
TEST(Threads, LoadAndComputeAtOnce) {
  const auto compute = [](int /*thread*/) {
    const Client client(":memory:");
    client.load();
    return client.run(R"(
      CREATE TABLE sales(shop, day, amount);
      INSERT INTO sales VALUES ('a', '2024-01-05', 1), ('a', '5 Feb 2024', '2'), ('a', '2024-02-06', 'n/a');
      CREATE VIRTUAL TABLE report USING timeseries(input=sales, input_period_column=day, dimensions=shop,
        summary=amount, period_types=YTD, end=last);
      SELECT * FROM report;
      SELECT time_bucket('1 day', '2040-07-01 12:00', 'Europe/Berlin');
      SELECT kind FROM almanac_warnings)");
  };
  for (const Rows& rows : together(compute))
    EXPECT_EQ(rows, (Rows{"a|2024-02|3", "2040-06-30 22:00:00", "non_numeric"}));
}

// The second report ends with an error half way, while the workers are ahead of it.
TEST(Threads, ScanPagesAsOneThreadDoes) {
  const Scratch scratch;
  const Client client(scratch / "sales.db");
  client.load();
  client.run(R"(
    CREATE TABLE sales AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
      SELECT 'shop ' || i % 50 AS shop, i / 7.0 AS amount, iif(i = 2500, '1 of 2', i) AS cups,
             iif(i % 999 = 0, zeroblob(9000), 0) AS scan FROM n;
    CREATE VIRTUAL TABLE report USING squash(input=sales, dimensions=shop, summary=amount, dimcounts=scan);
    CREATE VIRTUAL TABLE faulty USING squash(input=sales, dimensions=shop, summary=cups);
    SELECT almanac_config('batch_rows', 20), almanac_config('threads', 1))");
  const Rows alone = client.run("SELECT * FROM report");
  client.run("SELECT almanac_config('threads', 4)");
  for (int round = 0; round < rounds() / 20; ++round) {
    EXPECT_EQ(client.run("SELECT * FROM report"), alone);
    EXPECT_ANY_THROW(client.run("SELECT * FROM faulty"));
  }
}

// Each thread has groups and states of its own, but for the batches that hold a third or an 'n/a'.
TEST(Threads, AggregateAsOneThreadDoes) {
  const Scratch scratch;
  const Client client(scratch / "sales.db");
  client.load();
  client.run(R"(
    CREATE TABLE sales AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8000)
      SELECT 'shop ' || i * 7 % (1 + i / 200) AS shop, date('2024-01-01', (i % 200) || ' days') AS day,
             CASE i % 1500 WHEN 0 THEN 1 / 3.0 WHEN 700 THEN 'n/a' ELSE i % 90 / 4.0 END AS amount,
             iif(i % 3, 'buyer ', 'Buyer ') || i * 11 % (1 + i / 50) AS buyer, json_object('ms', i % 9 / 2.0) AS doc FROM n;
    CREATE VIRTUAL TABLE totals USING squash(input=sales, dimensions=shop, warn_limit=1000, measures=(
      a='sum(amount)', b='median(amount)', c='count(DISTINCT buyer)', d='avg(doc ->> ''ms'')'));
    CREATE VIRTUAL TABLE months USING timeseries(input=(SELECT * FROM sales WHERE buyer LIKE '%1%'), time=day,
      dimensions=shop, start=2024-02, end=2024-05, summary=amount, dimcounts=buyer);
    CREATE VIRTUAL TABLE many USING squash(input=sales, dimensions=(buyer, day), summary=amount, median_columns=amount);
    SELECT almanac_config('batch_rows', 32))");
  const auto expect_the_same = [&] {
    const char* query =
        "DELETE FROM almanac_warnings; SELECT * FROM totals; SELECT * FROM months; SELECT * FROM many;"
        "SELECT message FROM almanac_warnings";
    client.run("SELECT almanac_config('threads', 1)");
    const Rows alone = client.run(query);
    client.run("SELECT almanac_config('threads', 4)");
    for (int round = 0; round < rounds() / 30; ++round) EXPECT_EQ(client.run(query), alone);
  };
  expect_the_same();
  client.run("CREATE VIRTUAL TABLE sales_columns USING column_index(input=sales, group_rows=100)");
  expect_the_same();
}

TEST(Threads, ComputeRowsAheadAsOneThreadDoes) {
  const Client client(":memory:");
  client.load();
  client.run(R"(
    CREATE TABLE t AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
      SELECT i % 40 AS k, 'row ' || i AS name, i AS since, i + 70 AS until FROM n;
    CREATE INDEX by_key ON t(k);
    CREATE VIRTUAL TABLE pairs USING temporal_join(time_format=number, bounds=closed,
      input=(table=t, from=since, to=until), input=(table=t, as=u, from=since, to=until, on=k));
    CREATE VIRTUAL TABLE looked USING conditional_lookup(input=t,
      field=(name=later, lookup=(table=t, column=until, operator=sum, on=(since > since))));
    SELECT almanac_config('batch_rows', 2))");
  for (const char* query :
       {"SELECT * FROM pairs", "SELECT * FROM pairs LIMIT 100", "SELECT * FROM looked",
        "SELECT (SELECT later FROM looked WHERE looked.k = t.k LIMIT 1 OFFSET 12) FROM t LIMIT 50",
        "SELECT (SELECT count(*) FROM (SELECT 1 FROM pairs WHERE u_since > t.k LIMIT 30)) FROM t LIMIT 5"}) {
    client.run("SELECT almanac_config('threads', 1)");
    const Rows alone = client.run(query);
    client.run("SELECT almanac_config('threads', 2)");
    EXPECT_EQ(client.run(query), alone);
  }
}

}  // namespace
}  // namespace stress
