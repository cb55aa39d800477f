#include "engine/vtab/operator_scan.h"

#include <algorithm>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "engine/scan/scan_source.h"
#include "engine/vtab/cursor.h"
#include "engine/vtab/operator_table.h"
#include "values/text.h"

namespace almanac {
namespace {

// Carries what the reader's sink threw through the operator that it reads, which must not take it for its own.
struct SinkFailure {
  std::exception_ptr thrown;
};

template <class Work>
auto carrying_failure(const Work& work) {
  try {
    return work();
  } catch (...) {
    throw SinkFailure{std::current_exception()};
  }
}

class OperatorScan final : public ScanReader {
 public:
  OperatorScan(OperatorTable& table, sqlite::Statement holding, const ScanPlan& plan)
      : holding_(std::move(holding)),
        table_(table),
        batch_rows_(plan.batch_rows),
        typed_(plan.typed),
        row_(plan.width) {
    const Schema& schema = table.declared();
    for (const std::string& name : plan.columns) {
      const auto declared =
          static_cast<std::size_t>(std::ranges::find(plan.relation.columns, name) - plan.relation.columns.begin());
      columns_.push_back(DeclaredColumn::at(schema, declared).position);
      selection_.declared_used |= std::uint64_t{1} << std::min<std::size_t>(declared, 63);
    }
    selection_.filters = plan.hints;
    for (Filter& filter : selection_.filters) filter.column = columns_[filter.column];
    selection_.arguments.resize(schema.arguments.size());
    selection_.parameters.resize(schema.parameters.size());
  }

  void read_rows(const Sink& sink) override {
    if (!cursor_) start(nullptr);
    for (; !cursor_->at_end(); in_its_name([&] { cursor_->next(); })) {
      for (std::size_t i = 0; i < columns_.size(); ++i) row_[i] = cursor_->row()[columns_[i]];
      sink(row_);
    }
  }

  void read_batches(const BatchSink& sink) override {
    const auto give = [&](const Batch& batch) { in_readers_name([&] { sink(batch); }); };
    const auto open_lane = [&]() -> LaneSink {
      return [this, ahead = sink.open_lane()](const Batch& batch, DeferredWork& later) {
        const auto own = std::make_shared<DeferredWork>();
        if (!carrying_failure([&] { return ahead(batch, *own); })) return false;
        later.add([this, own] { in_readers_name([&] { own->run(); }); });
        return true;
      };
    };
    const Handover handover{columns_, BatchSink(give, open_lane)};
    start(&handover);
    cut_into_batches(*this, {columns_.size(), batch_rows_, typed_}, sink);
  }

 private:
  void start(const Handover* handover) {
    in_its_name([&] {
      cursor_ = std::make_unique<OperatorCursor>(table_);
      cursor_->start(std::move(selection_), handover);
    });
  }

  // The sink may well read the operator again, in a subquery.
  template <class Work>
  void in_readers_name(const Work& work) {
    table_.cursors().computing = false;
    carrying_failure(work);
    table_.cursors().computing = true;
  }

  // An error reads as if it had come through SQLite.
  template <class Work>
  void in_its_name(const Work& work) {
    try {
      work();
    } catch (const SinkFailure& failure) {
      std::rethrow_exception(failure.thrown);
    } catch (const sqlite::Failure& failure) {
      if (failure.code() == SQLITE_INTERRUPT) throw;
      throw sqlite::Failure(failure.code(), table_.title() + ": " + failure.what());
    } catch (const Error& error) {
      throw sqlite::Failure(SQLITE_ERROR, table_.title() + ": " + error.what());
    }
  }

  sqlite::Statement holding_;  // keeps the table connected
  OperatorTable& table_;
  std::size_t batch_rows_;
  bool typed_;
  std::vector<std::size_t> columns_;  // of the result
  Selection selection_;
  std::unique_ptr<OperatorCursor> cursor_;
  std::vector<Value> row_;
};

// An authorizer may turn a column into NULL.
bool reads_all_columns(sqlite::Database db, const ScanPlan& plan) {
  std::size_t read = 0;
  for (sqlite::Statement program = db.prepare("EXPLAIN " + plan.select()); program.step();)
    read += program.text(1) == "VColumn" ? 1 : 0;
  return read == plan.columns.size();
}

std::unique_ptr<ScanReader> open_operator(const ScanPlan& plan, const ScanServices& services) {
  const Relation& relation = plan.relation;
  if (relation.kind != Relation::Kind::kOther || relation.table.empty() || !reads_all_columns(services.db, plan))
    return nullptr;
  ConnectedTable*& planned = services.connection.activity().last_planned;
  planned = nullptr;
  sqlite::Statement holding = services.db.prepare("SELECT (SELECT 1 FROM " + relation.from + " LIMIT 0)");
  auto* const table = static_cast<OperatorTable*>(planned);
  if (table == nullptr || table->identity().name != relation.table || !holding.step()) return nullptr;
  services.explain([&] {
    return "The rows of the operator " + relation.table + " come straight from it; almanac_explain(" +
           enclose(relation.table, '\'') + ") tells how it reads its own.";
  });
  return std::make_unique<OperatorScan>(*table, std::move(holding), plan);
}

}  // namespace

Family operator_scan_family() {
  static constexpr ScanSource kOperators{open_operator};
  return {.scan_source = &kOperators};
}

}  // namespace almanac
