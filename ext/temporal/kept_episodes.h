// The tables of episodes under keep=true, which are a stored format. Times under `almanac:` names count microseconds.
//
//   <name>_meta     'format'
//   <name>_data     the result's columns; `almanac:from` and `almanac:to`, its interval
//   <name>_marks    the dimensions; `almanac:id`, `almanac:before` and `almanac:left`, which are an EpisodeMark
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/format.h"
#include "engine/runtime/statement_cache.h"
#include "temporal/episode_definition.h"

namespace almanac {

// The episodes of a series that start before its mark are stored, and its rows before the mark are not read again.
struct EpisodeMark {
  std::optional<std::int64_t> id = {};  // nothing until it is stored
  Instant before = kBeginning;
  std::int64_t left = 0;  // how many such rows retention has left in the input; any more have come late
};

class KeptEpisodes final : public Storage {
 public:
  static std::vector<Companion> companions();

  // `schema` is the definition's, and complete. Filters on its dimensions then reach the tables.
  KeptEpisodes(BindContext& context, const EpisodeDefinition& definition, Schema& schema);

  const EpisodeDefinition& definition() const { return definition_; }

  // These three pass the query's filters on. Rows are the operator's, and go to it through copy().
  std::unique_ptr<RowSource> rows(ExecutionContext& context) const;
  void each_labels(ExecutionContext& context, const Sink& sink) const;
  void each_mark(ExecutionContext& context, const std::function<void(Row, const EpisodeMark&)>& visit) const;
  static void copy(Row stored, std::span<Value> row);

  void add(Row row, StatementCache& statements) const;
  void set_mark(Row key, const EpisodeMark& mark, StatementCache& statements) const;
  void erase(const std::function<bool(Row)>& goes) const;

  void create() override;
  void redefine(Operator& previous) override;
  void write(const Change& change) override;
  std::string verify() override;

 private:
  StoredFormat format() const;
  void check() const;
  std::vector<std::string> names(std::size_t first, std::size_t last) const;

  const EpisodeDefinition& definition_;
  const Input* data_;
  const Input* marks_;
  TypeGuard key_types_;
};

}  // namespace almanac
