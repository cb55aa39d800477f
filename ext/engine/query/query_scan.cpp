#include "engine/query/query_scan.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/query/joined_table.h"
#include "engine/query/sqlite_way.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::string_view kNoGain = "it reads one table, through SQL in any case";

// Keeps the rows that the plan's RowFilter admits, without the columns that only it reads.
class AdmittingStage final : public BatchStage {
 public:
  AdmittingStage(const ScanPlan& plan, SpellingWatch& watch)
      : filter_(plan.row_filter), watch_(watch), given_(plan.width) {}

  const Batch* pass(const Batch& batch) override {
    if (!filter_.admits_all()) {
      select_all(batch.size(), admitted_);
      filter_.select(batch, admitted_);
    }
    if (filter_.admits_all() || admitted_.size() == batch.size()) {
      given_.resize(batch.size());
      for (std::size_t i = 0; i < given_.width(); ++i) given_.vector_to_fill(i).borrow(batch.vector(i));
    } else {
      given_.gather(batch, admitted_);
    }
    if (given_.size() > 0) watch_.look_at(given_);
    return &given_;
  }

 private:
  const RowFilter& filter_;
  SpellingWatch& watch_;
  std::vector<std::uint32_t> admitted_;
  Batch given_;
};

class QueryScan final : public ScanReader {
 public:
  // Throws an Error that says why the query is left to SQLite.
  QueryScan(const ScanPlan& plan, const ScanServices& services)
      : plan_(plan),
        services_(services),
        query_(services.connection, unordered(plan), plan.parameters),
        outputs_(outputs_read(plan)),
        tree_(plan_joins(query_, outputs_, services.db)),
        watch_(plan.watched) {
    const SqliteWay sqlite(query_, tree_, unordered(plan), services.db, services.statements);
    sqlite.require_slower();
    const bool has_same_order = !plan.relation.input_order.empty() || sqlite.follows_main_table();
    if (!plan.pushable && !has_same_order) throw Error("the order of its rows counts, and SQLite's plan decides that");
    // A row that the sieve takes out would raise no error.
    std::optional<QuerySieve> sieve;
    if (plan.sieve && query_.fallible_outputs == 0) sieve = {outputs_[plan.sieve->position], *plan.sieve};
    JoinedTable& rows = rows_.emplace(query_, tree_, outputs_, plan.typed, std::move(sieve), services);
    // Where the order would differ, it must not depend on how the table can be read.
    if (tree_.dimensions.empty() && has_same_order && !query_.tables[tree_.table].is_operator()) {
      if (rows.reads_through_sql()) throw Error(std::string(kNoGain));
      rows.refuse_to_lean_on_sql();
    }
    const sqlite::Statement permitted(services.db.handle(), plan.select(), plan.relation.from_schema);
    sqlite.require_same_rights();
    if (compare(services.db.scalar("PRAGMA encoding").get(), Value::of_text("UTF-8")) != 0)
      throw Error("the database's text is not in UTF-8");
    rows.load_dimensions();
  }

  void read_rows(const Sink& sink) override { split_into_rows(*this, plan_.width, sink); }

  void read_batches(const BatchSink& sink) override {
    try {
      return read_in_engine(sink);
    } catch (const JoinedTable::LeansOnSql&) {
      rows_.reset();
    }
    open_sql_scan(plan_, services_)->read_batches(sink);
  }

 private:
  void read_in_engine(const BatchSink& sink) {
    const auto make = [&] { return std::make_unique<AdmittingStage>(plan_, watch_); };
    rows_->read(through_stage(*make(), make, sink));
  }

  // A plan's only ORDER BY is a table's own order, which the engine keeps.
  static std::string unordered(const ScanPlan& plan) {
    const std::string sql = plan.select();
    return sql.substr(0, sql.size() - plan.order_by.size());
  }

  std::vector<NodeId> outputs_read(const ScanPlan& plan) const {
    const std::size_t count = plan.width + plan.tested;
    if (query_.fallible_outputs > count) throw Error("a column that only keeps its order has a function that can fail");
    return {query_.outputs.begin(), query_.outputs.begin() + static_cast<std::ptrdiff_t>(count)};
  }

  ScanPlan plan_;
  ScanServices services_;
  FlatQuery query_;
  std::vector<NodeId> outputs_;
  JoinTree tree_;
  SpellingWatch watch_;
  std::optional<JoinedTable> rows_;
};

std::string obstacle_in(const ScanPlan& plan, const ConnectionConfig& config) {
  if (!config.engine_queries) return "engine_queries is off in almanac_config";
  if (plan.sorted) return "it has to sort the rows";
  if (!plan.traced.empty()) return "the rows are traced";
  return plan.repeats ? "it may be run again for each key of a join" : "";
}

std::unique_ptr<ScanReader> open_query(const ScanPlan& plan, const ScanServices& services) {
  if (!plan.relation.table.empty() && plan.where.empty() && plan.row_filter.admits_all()) return nullptr;
  std::vector<std::string>* const sentences = services.explanation;
  const std::ptrdiff_t earlier = sentences != nullptr ? std::ssize(*sentences) : 0;
  std::unique_ptr<QueryScan> scan;
  std::string obstacle = obstacle_in(plan, services.connection.config());
  try {
    if (obstacle.empty()) scan = std::make_unique<QueryScan>(plan, services);
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql() && failure.code() != SQLITE_AUTH) throw;
    obstacle = "the engine's own SQL fails: " + std::string(failure.what());
  } catch (const Error& error) {
    obstacle = error.what();
  } catch (const MemoryBudget::Exceeded&) {
    obstacle = "its dimensions do not fit in memory_limit";
  }
  if (sentences == nullptr) return scan;
  if (!scan && obstacle != kNoGain) sentences->erase(sentences->begin() + earlier, sentences->end());
  sentences->insert(sentences->begin() + earlier,
                    scan ? "The engine runs the query." : "SQLite runs the query, since " + obstacle + ".");
  return scan;
}

}  // namespace

Family query_family() {
  static constexpr ScanSource kQueries{open_query};
  return {.scan_source = &kQueries};
}

}  // namespace almanac
