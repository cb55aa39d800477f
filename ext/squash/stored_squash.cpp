#include "squash/stored_squash.h"

#include "squash/hash_grouping.h"

namespace almanac {
namespace {

class StoredSquash : public StoredReport {
 public:
  StoredSquash(const Operator& report, const SquashDefinition& definition)
      : StoredReport(report, definition.measures), definition_(definition) {}

 private:
  CellColumns key_of(std::size_t /*input*/) const override { return {definition_.dimensions, {}, definition_.others}; }

  std::unique_ptr<RowStream> compute(const CellSource& cells, ExecutionContext& context) const override {
    auto groups = std::make_unique<HashGrouping>(definition_, context);
    groups->combine(cells);
    return groups;
  }

  const SquashDefinition& definition_;
};

}  // namespace

std::unique_ptr<StoredReport> store_squash(const Operator& report, const SquashDefinition& definition,
                                           const Options& options) {
  if (!options.boolean(StoredReport::kOption, false)) return nullptr;
  if (definition.adjacent) options.exclusive("adjacent", StoredReport::kOption);
  return std::make_unique<StoredSquash>(report, definition);
}

}  // namespace almanac
