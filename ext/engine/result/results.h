// The rows of one operator for one statement, however often the statement asks for them.
//
// The first request streams straight from the operator. From the second on, rows are kept: either the whole result,
// with an index for the join, or, while the inputs' own indexes serve the filters, one part per key.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "engine/execution/execution_context.h"
#include "engine/plan/plan.h"
#include "engine/plan/time_set.h"
#include "engine/result/result_index.h"

namespace almanac {

class Results {
 public:
  // `declared` is the schema that SQLite knows, which must outlive this object.
  Results(std::shared_ptr<Operator> definition, const Schema& declared, const Selection& first);

  // Could it answer this request too?
  bool serves(const Selection& selection) const;

  void select(const Selection& selection);
  bool next();
  Row row() const { return row_; }

  // The same for a row under every filter, as SQLite needs for OR and RIGHT JOIN.
  std::int64_t rowid();

 private:
  struct Part {
    std::unique_ptr<RowStream> stream;  // until its rows are kept
    std::vector<Filter> filters;        // likewise
    RowRange range;
    std::vector<ResultIndex> indexes;
  };

  void choose_filters(const Selection& selection, bool varying_too);
  Part* known_part();
  Part& compute();
  std::unique_ptr<RowStream> open(std::span<const Filter> filters);
  bool produce(RowStream& stream);
  void restart(Part& part);
  void keep(Part& part);
  void look_up(Part& part, const Selection& selection);
  bool may_probe();

  std::shared_ptr<Operator> definition_;
  const Schema& declared_;
  std::uint64_t declared_used_;
  std::vector<std::size_t> identifying_;  // positions in a row
  std::vector<std::string> traced_;
  ExecutionContext context_;

  std::vector<Filter> passed_;
  KeyBuilder key_;
  KeyTable part_keys_;
  std::deque<Part> parts_;
  Part* whole_ = nullptr;
  std::optional<bool> may_probe_;
  RowStore kept_;

  // The request being answered: from a stream, a range, or a list of candidates.
  RowStream* stream_ = nullptr;
  RowRange range_;
  bool listed_ = false;
  std::vector<std::uint32_t> candidates_;
  std::vector<std::size_t> index_columns_;
  bool timed_ = false;
  TimeSet times_;
  std::vector<Value> row_;

  // Rows that are alike in all that the query sees pass the same filters, so counting them per request numbers them.
  struct Sighting {
    std::uint64_t request = 0;
    std::uint32_t count = 0;
  };
  KeyTable contents_;
  std::vector<Sighting> sightings_;
  std::uint64_t request_ = 0;
  std::optional<std::int64_t> rowid_;
};

}  // namespace almanac
