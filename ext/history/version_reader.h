// Reads a history's versions: as they stand, or under known_after as they stood after an earlier load.
#pragma once

#include <memory>

#include "engine/bind/bind_context.h"
#include "history/definition.h"

namespace almanac::history {

class VersionReader {
 public:
  // Fills in `schema`. It and `definition` must outlive the reader.
  VersionReader(BindContext& context, const HistoryDefinition& definition, Schema& schema);

  std::unique_ptr<RowStream> read(ExecutionContext& context) const;
  // As VersionedOperator::has_earlier_version().
  bool has_earlier_version(ExecutionContext& context, Row row, Instant since) const;

 private:
  struct State;
  State& state(ExecutionContext& context) const;
  Instant past_end_before(ExecutionContext& context, Row row) const;

  Identity table_;
  const HistoryDefinition& definition_;
  const Schema& schema_;
  const Input* present_ = nullptr;
  const Input* past_ = nullptr;
  const Input* past_by_key_ = nullptr;
};

}  // namespace almanac::history
