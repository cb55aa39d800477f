// The module column_index. It is an index, so no query need name it; its own rows tell what each column costs.
#include "engine/table/family.h"

#include "engine/bind/bind_context.h"
#include "engine/column_index/index_files.h"
#include "engine/column_index/index_scan.h"
#include "engine/column_index/index_upkeep.h"
#include "engine/stored/stored_cache.h"
#include "values/text.h"

namespace almanac {
namespace {

class ColumnIndex final : public Operator, public StoredCache {
 public:
  explicit ColumnIndex(BindContext& context) {
    const Options& options = context.options();
    Input& input = context.input(options.required("input"));
    input_ = &input;
    columns_ = options.has("columns") ? input.columns(options.find("columns")) : input.all_columns();
    if (columns_.empty() && !input.missing()) options.required("columns").fail("lists none; leave it out for all");
    constexpr auto kMostRows = static_cast<std::int64_t>(kMostChunkRows);
    group_rows_ = static_cast<std::size_t>(options.integer("group_rows", 1, kMostRows, kMostRows));
    if (context.mode() == BindContext::Mode::kTrial) {
      const std::string obstacle = obstacle_to_indexing(context.connection(), context.identity());
      if (!obstacle.empty()) options.required("input").fail(obstacle);
    }
    schema_ = {.columns = {{"name", "TEXT", Collation::kNoCase}, {"bytes", "INTEGER"}}};
  }

  Storage* storage() override { return this; }

  std::unique_ptr<RowStream> read(ExecutionContext& /*context*/) const override {
    Directory directory;
    obstacle_in([&] { directory = ChunkTable(connection().db(), identity(), kIndexChunksSuffix).directory(); });
    auto rows = std::make_unique<RowList>();
    for (std::size_t column = 0; column < directory.columns.size(); ++column) {
      std::int64_t bytes = 0;
      for (const RowGroup& group : directory.groups) bytes += static_cast<std::int64_t>(group.chunks[column].size);
      for (const Token& name : tokenize(directory.columns[column]))
        rows->add({Value::of_text(name.unquoted()), Value::of_integer(bytes)});
    }
    return rows;
  }

 private:
  std::string obstacle_to_indexing(Connection& connection, const Identity& index) const {
    const std::optional<Origin>& table = input_->origin();
    if (!table || table->type != "table")
      return "is no ordinary table; index the tables that it reads, and it will be read from their indexes";
    const std::string obstacle =
        Subscription::obstacle_to_tracking(connection.db(), index.schema, {.tables = {Dependency{*table}}});
    return obstacle.empty() ? "" : obstacle + "; a column index needs triggers on a table of its own database";
  }

  // Its table may have given way to a view since.
  const Origin& table() const {
    if (const std::string obstacle = obstacle_to_indexing(connection(), identity()); !obstacle.empty())
      throw Error("input: " + input_->name() + " " + obstacle);
    return *input_->origin();
  }

  IndexUpkeep upkeep() const {
    std::vector<std::string> names;
    for (const std::size_t column : columns_) names.push_back(input_->source_name(column));
    return {*this, table(), names, group_rows_};
  }

  std::int64_t pending() const {
    std::int64_t count = 0;
    obstacle_in([&] { count = Subscription(connection(), identity()).changes().count; });
    return count;
  }

  void create() override { upkeep().build(); }

  void write(const Change& /*change*/) override {
    throw Error("table " + identity().name + " may not be modified; change its input instead");
  }

  std::int64_t refresh(bool rebuild) const override {
    const Nesting nesting(connection());
    const std::int64_t changes = pending();
    IndexUpkeep work = upkeep();
    if (rebuild || !obstacle_in([&] { work.fold(); }).empty()) {
      work.build();
    } else {
      Subscription(connection(), identity()).advance();
    }
    return changes;
  }

  StoredStatus status(bool with_afresh) const override {
    StoredStatus status{.pending = pending(), .main_tables = {table().name}};
    status.afresh = obstacle_in([&] {
      CurrentIndex current(connection(), identity(), table());
      status.cells = current.directory().rows();
      current.require_worth_reading();
      if (with_afresh) current.chunks().verify(current.directory());
    });
    return status;
  }

  const Input* input_;
  std::vector<std::size_t> columns_;
  std::size_t group_rows_;
};

constexpr ScanSource kIndexSource{open_index_scan};

}  // namespace

Family column_index_family() {
  return {.modules = {{.name = kColumnIndexModule,
                       .help = "Keeps a table's columns packed, so that every operator reads them many times as fast",
                       .options = {{"input", "The table"},
                                   {"columns", "The columns to keep; all by default"},
                                   {"group_rows", "The most rows that are packed together; 65536 by default"}},
                       .table = define<ColumnIndex>,
                       .stores = true,
                       .companions = {{Companion::Kind::kShadowTable, StoredFormat::kSuffix},
                                      {Companion::Kind::kShadowTable, kIndexChunksSuffix}}}},
          .scan_source = &kIndexSource};
}

}  // namespace almanac
