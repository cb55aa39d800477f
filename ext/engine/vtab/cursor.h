// The one kind of cursor.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/vtab/plan.h"
#include "engine/vtab/results.h"
#include "sqlite/virtual_table.h"

namespace almanac {

class OperatorTable;

class OperatorCursor final : public sqlite::Cursor {
 public:
  explicit OperatorCursor(OperatorTable& table);
  OperatorCursor(const OperatorCursor&) = delete;
  OperatorCursor& operator=(const OperatorCursor&) = delete;
  ~OperatorCursor() override;

  void filter(std::string_view plan, sqlite::Arguments arguments) override;
  void next() override;
  void column(sqlite3_context* context, int index) override;
  std::int64_t rowid() override;

  // In place of filter() and column(), for an operator that reads this one. `handover` may be null.
  void start(Selection selection, const Handover* handover);
  Row row() const { return results_->row(); }

 private:
  class Computing;
  struct StatementState;

  Results& results_for_selection();
  void find_compared_dates(std::string_view plan);
  void advance();

  OperatorTable& table_;
  MemoryBudget& memory_;
  Selection selection_;
  std::unique_ptr<StatementState> state_;
  Results* results_ = nullptr;  // of the request being answered
  std::optional<std::int64_t> rowid_;
};

}  // namespace almanac
