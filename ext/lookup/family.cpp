// conditional_lookup.
#include "engine/core/family.h"

#include "lookup/lookup_stream.h"

namespace almanac {
namespace {

class ConditionalLookup : public Operator {
 public:
  explicit ConditionalLookup(BindContext& context) : definition_(context, schema_) {}
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    return read_lookups(definition_, schema_, context);
  }

 private:
  LookupDefinition definition_;
};

}  // namespace

Family lookup_family() {
  return {.modules = {{.name = "conditional_lookup",
                       .help = "Adds columns to each row, looked up in other tables under conditions",
                       .options = lookup_options(),
                       .table = define<ConditionalLookup>}}};
}

}  // namespace almanac
