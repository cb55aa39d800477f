// squash, and its measures as functions.
#include "engine/table/family.h"

#include "engine/aggregation/sql_calls.h"
#include "squash/adjacent_grouping.h"
#include "squash/hash_grouping.h"
#include "squash/stored_squash.h"
#include "squash/window_functions.h"

namespace almanac {
namespace {

class Squash : public Operator {
 public:
  explicit Squash(BindContext& context)
      : definition_(context, schema_), stored_(store_squash(*this, definition_, context.options())) {}

  Storage* storage() override { return stored_.get(); }

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    if (definition_.adjacent) return group_adjacent_rows(definition_, context);
    if (std::unique_ptr<RowStream> rows = stored_ ? stored_->read(context) : nullptr) return rows;
    auto groups = std::make_unique<HashGrouping>(definition_, context);
    groups->scan();
    return groups;
  }

 private:
  SquashDefinition definition_;
  std::unique_ptr<StoredReport> stored_;
};

}  // namespace

Family squash_family() {
  Family family{.functions = squash_functions()};
  family.functions.push_back(view_argument_function());
  family.modules.push_back(
      storable({.name = "squash",
                .help = "One row per combination of dimensions, with sums and other measures, and checks on the rest",
                .options = squash_options(),
                .table = define<Squash>}));
  return family;
}

}  // namespace almanac
