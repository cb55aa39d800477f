// The rows of one operator for one statement and one set of arguments, however often the statement asks for them. It
// asks once per outer row where the operator is the inner side of a join, and SQLite builds no index for that.
//
// The first request streams straight from the operator. From the second on, rows are kept: either the whole result,
// with an index for the join, or, while the inputs' own indexes serve the filters, one part per key.
//
// A row that no request asks for must raise nothing. So the whole result is computed over a Tripwire, and if any row
// raises a warning or an error, the keys are isolated: each gets a part, by a scan at first and then from a spool.
// Where a key's rows are made of the others' too, as a position or a label's spelling is, the whole result is computed
// again in silence, and each key is read only for what it raises.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/filter/result_index.h"
#include "engine/filter/time_set.h"
#include "engine/scan/execution_context.h"
#include "engine/vtab/filtering_operator.h"
#include "engine/vtab/plan.h"
#include "engine/vtab/row_numbers.h"
#include "engine/vtab/versioned_operator.h"

namespace almanac {

// As KeyBuilder::add, but 1 and 1.0 differ.
void add_exactly(KeyBuilder& key, Value value);

class Results {
 public:
  // `declared` is the schema that SQLite knows, which must outlive this object. With `names_rowid`, rows come in
  // the order of their rowids, so that a sort leaves ties in that order, as it does for a table.
  Results(std::shared_ptr<Operator> definition, const Schema& declared, const Selection& first, bool names_rowid);

  Diagnostics& diagnostics() { return context_.diagnostics(); }

  // For the first request. It is ignored where the rows that leave are traced.
  void offer(const Handover* handover) { context_.offer(traced_.empty() ? handover : nullptr); }
  // A comparison that picks no rows, for the operator to check: see FilteringOperator::period_column().
  void note_comparison(Filter comparison) { noted_ = {std::move(comparison)}; }
  void select(const Selection& selection);
  bool next();
  Row row() const { return row_; }

  // Once per row.
  std::int64_t rowid(RowNumbers& numbers);

 private:
  struct Part {
    std::unique_ptr<RowStream> stream = {};  // until its rows are kept
    std::vector<Filter> filters;             // likewise
    Probing probing;
    std::int64_t first_position = 0;
    bool is_silent = false;
    RowRange range = {};
    std::vector<ResultIndex> indexes = {};
  };
  // Which filters to pass: the literals; all that leave the rows as they are; or also the keys that do not.
  enum class Passing : std::uint8_t { kConstant, kHarmless, kAllKeys };

  bool takes(const Filter& filter) const;
  bool needs_other_rows(const Filter& filter, const Selection& selection);
  void choose_filters(const Selection& selection, Passing passing);
  void pass(const Filter& filter);
  Part* known_part();
  Probing choose_probing() const;
  Part& compute(const Selection& selection);
  Part& add_part(const Selection& selection, Tripwire* tripwire);
  Part& register_part(Part part, bool is_filtered);
  Part* add_silent_part(const Selection& selection);
  void raise_for(const Selection& selection);
  std::unique_ptr<RowStream> open(Pushdown pushdown, const Selection& selection);
  void start_counting(const Part& part);
  bool produce(RowStream& stream);
  void add_identity(KeyBuilder& key) const;
  void restart(Part& part, const Selection& selection);
  RowRange keep_rows(Part& part, const RowFilter& filter);
  void keep(Part& part);
  void look_up(Part& part, const Selection& selection);
  bool stream_in_order(const Selection& selection);
  void sort_by(std::size_t position, Collation collation, SortDirection order);
  bool may_probe();
  bool is_valid_then();

  std::shared_ptr<Operator> definition_;
  const Schema& declared_;
  const VersionedOperator* versioned_;
  const FilteringOperator* filtering_;
  bool by_position_;                      // are rowids positions in the whole result?
  bool by_own_rowid_;                     // or are rows put in the order of the operator's own?
  std::vector<std::size_t> identifying_;  // positions in a row
  std::vector<std::string> traced_;
  ExecutionContext context_;
  HostInterruptCheck interrupts_;  // the context's may be in use on another thread

  std::vector<Filter> noted_;
  std::vector<Filter> passed_;
  bool withholds_ = false;  // is an equality that could reach an input not among them?
  bool isolates_ = false;
  Passing passing_ = Passing::kHarmless;  // kAllKeys once the whole result has failed even in silence
  KeyTable raised_keys_;                  // of those that a silent part has served
  KeyBuilder key_;
  KeyTable part_keys_;
  std::deque<Part> parts_;
  Part* whole_ = nullptr;
  std::optional<bool> may_probe_;
  RowStore kept_;
  bool sorts_itself_ = true;  // until a SortingOperator has declined
  std::unique_ptr<RowStream> in_order_;
  std::vector<std::int64_t> positions_;  // of those, where rowids are positions

  // The request being answered: from a stream, a range, or a list of candidates.
  RowStream* stream_ = nullptr;
  RowRange range_;
  bool listed_ = false;
  std::vector<std::uint32_t> candidates_;
  std::vector<std::size_t> index_columns_;
  bool timed_ = false;
  TimeSet times_;
  std::vector<Value> row_;
  std::int64_t position_ = 0;  // of the row, in the result
  std::optional<FirstPositions> zoomed_positions_;
  bool is_first_request_ = true;
  std::optional<RowRange> first_rows_;  // for the first request, where its stream had to be read to the end
};

}  // namespace almanac
