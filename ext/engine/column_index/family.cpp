// The module column_index. It is an index, so no query need name it; its own rows tell what each column costs.
#include "engine/core/family.h"

#include "engine/bind/bind_context.h"
#include "engine/column_index/index_scan.h"
#include "engine/column_index/index_storage.h"
#include "engine/stored/index_files.h"

namespace almanac {
namespace {

class ColumnIndex final : public Operator {
 public:
  explicit ColumnIndex(BindContext& context) {
    const Options& options = context.options();
    Input& input = context.input(options.required("input"));
    const std::vector<std::size_t> columns =
        options.has("columns") ? input.columns(options.find("columns")) : input.all_columns();
    if (options.has("columns") && columns.empty()) options.required("columns").fail("lists none; leave it out for all");
    if (context.mode() == BindContext::Mode::kTrial) {
      const std::string obstacle = obstacle_to_indexing(context.connection().db(), context.identity().schema, input);
      if (!obstacle.empty()) options.required("input").fail(obstacle);
    }
    constexpr auto kMostRows = static_cast<std::int64_t>(kMostChunkRows);
    const auto group_rows = static_cast<std::size_t>(options.integer("group_rows", 1, kMostRows, kMostRows));
    storage_ = std::make_unique<IndexStorage>(*this, input, columns, group_rows);
    schema_ = {.columns = {{"name", "TEXT", Collation::kNoCase}, {"bytes", "INTEGER"}}};
  }

  Storage* storage() override { return storage_.get(); }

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
  std::unique_ptr<IndexStorage> storage_;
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
