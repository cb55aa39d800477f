// The input of supernatural_key_load(store, input, column, ...).
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "engine/core/family.h"
#include "engine/core/scan_request.h"

namespace almanac {

class KeyInput : public Operator {
 public:
  static std::shared_ptr<KeyInput> of(const Call& call);
  KeyInput(BindContext& context, const Call& call);

  // The business keys, in the order in which SELECT * gives their rows.
  void scan(const BatchSink& sink) const;

  // It is an operator only so that it can bind and scan an input, and has no rows of its own.
  std::unique_ptr<RowStream> read(ExecutionContext& /*context*/) const override { return std::make_unique<RowList>(); }

 private:
  Input& input_;
  std::vector<std::size_t> columns_;
};

}  // namespace almanac
