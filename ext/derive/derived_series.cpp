#include "derive/derived_series.h"

#include <algorithm>

#include "derive/editor.h"
#include "derive/exports.h"
#include "derive/formulas.h"
#include "derive/live.h"
#include "derive/store.h"
#include "derive/tracking.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// The stored rows, then under live=true the others.
class SeriesRows : public RowStream {
 public:
  SeriesRows(const DerivedSeries& table, std::unique_ptr<RowSource> stored, const RowStore* unstored)
      : definition_(table.definition()), stored_(std::move(stored)), unstored_(unstored) {}

  bool next(std::span<Value> row) override {
    const std::size_t width = definition_.target.columns.size();
    if (const Value* stored = stored_->next()) {
      std::copy_n(stored, width, row.begin());
      if (definition_.live) row[width] = Value::of_integer(1);
      if (definition_.target.rowid) row.back() = stored[width];
      return true;
    }
    if (unstored_ == nullptr || next_ == unstored_->size()) return false;
    unstored_->get(next_++, row.first(width + 1));
    if (definition_.target.rowid) row.back() = Value::of_integer(INT64_MIN + next_);
    return true;
  }

  bool rewind() override {
    next_ = 0;
    return stored_->rewind();
  }

 private:
  const Definition& definition_;
  std::unique_ptr<RowSource> stored_;
  const RowStore* unstored_;
  std::uint32_t next_ = 0;
};

}  // namespace

std::unique_ptr<RowStream> DerivedSeries::read(ExecutionContext& context) const {
  editor_.reset();
  check_storage();
  const RowStore* unstored =
      definition_.live ? &context.once<RowStore>(this, [&] { return unstored_rows(*this, context); }) : nullptr;
  ScanRequest scan{*definition_.target.input, definition_.target.columns};
  if (definition_.target.rowid) scan.columns.push_back(*definition_.target.rowid);
  return std::make_unique<SeriesRows>(*this, context.pull(scan), unstored);
}

void DerivedSeries::create() {
  format().create();
  if (definition_.target.is_own) Store::create(*this);
  Formulas::create(*this);
  Exports::create(*this);
  if (definition_.track_changes) Tracking(*this).create();
}

void DerivedSeries::write(const Change& change) {
  if (!editor_) editor_ = std::make_shared<Editor>(*this);
  const std::shared_ptr<Editor> editor = editor_;  // a trigger on the output may read this table, and so reset it
  editor->apply(change);
}

bool DerivedSeries::owns(std::string_view suffix) const {
  if (suffix == StoredFormat::kSuffix) return true;
  if (suffix == "data") return definition_.target.is_own;
  if (suffix == "value") return definition_.has_sql_values();
  if (suffix == "start") return definition_.start && !definition_.start->shift;
  if (suffix == "end") return definition_.end && !definition_.end->shift;
  if (suffix == "export") return !definition_.export_sql.empty();
  if (suffix == "outbox") return !definition_.export_procedure.empty();
  return definition_.track_changes && (suffix == "changes" || Tracking(*this).uses_triggers());
}

void DerivedSeries::on_transaction(TransactionEvent /*event*/, int /*savepoint*/) { editor_.reset(); }

std::string DerivedSeries::verify() {
  return damage_found_by([&] {
    check_storage();
    if (definition_.target.is_own) Store(*this).verify();
  });
}

void DerivedSeries::check_storage() const {
  const StoredFormat stored = format();
  stored.check();
  const Input& target = *definition_.target.input;
  if (definition_.target.is_own) return stored.require_table("data");
  if (target.missing() || !target.origin() || target.origin()->type != "table") {
    throw Error("its output " + target.name() + " is gone, or is no longer such a table as it was; restore it");
  }
}

std::string DerivedSeries::view_sql(std::string_view suffix) const {
  const std::string name = identity().companion(suffix);
  if (db().type_of(identity().schema, name) != "view") throw Damaged("the view " + name + " is missing");
  return identity().companion_sql(suffix);
}

SeriesPointer find_series(Connection& connection, const Identity& table) {
  return std::static_pointer_cast<const DerivedSeries>(connection.find(table));
}

SeriesPointer upstream_of(const DerivedSeries& table) {
  const std::optional<Origin>& origin = table.definition().input->origin();
  if (!origin || origin->type != "virtual") return nullptr;
  for (const Identity& other : table.connection().tables(kModule)) {
    if (same_table(*origin, {other.schema, other.name})) return find_series(table.connection(), other);
  }
  return nullptr;
}

Module derive_module() {
  using enum Companion::Kind;
  return {.name = kModule,
          .help = "A stored series of values over windows of readings, which derive_series() brings up to date",
          .options = derive_options(),
          .table = define<DerivedSeries>,
          .stores = true,
          .companions = {{kShadowTable, StoredFormat::kSuffix},
                         {kShadowTable, "data"},
                         {kTable, "changes"},
                         {kView, "value"},
                         {kView, "start"},
                         {kView, "end"},
                         {kView, "export"},
                         {kView, "outbox"},
                         {kTrigger, "inserted"},
                         {kTrigger, "updated"},
                         {kTrigger, "deleted"},
                         {kTrigger, "replaced"}}};
}

}  // namespace almanac::derive
