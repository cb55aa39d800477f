// The answers to a join on fields that are not grouped. SQLite asks one question for each outer row, and each would
// read all the facts. So once a few have differed only in the values of such fields, the rest are looked up in one
// answer that is grouped by those too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/answer.h"
#include "values/key.h"

namespace almanac::model {

void add_to_key(KeyBuilder& key, std::size_t field, std::span<const FieldCondition> conditions);

class JoinAnswers {
 public:
  // As answer(). `arguments` tells apart all that the question holds but its conditions.
  Answer answer(const Operator& table, const ModelDefinition& model, const Question& question, KeyBuilder arguments);

 private:
  void group(const Operator& table, const ModelDefinition& model, Question question);
  std::optional<Answer> look_up(const Operator& table, const ModelDefinition& model, const Question& question) const;

  std::string key_;                  // of all that has stayed the same
  std::vector<std::size_t> fields_;  // whose values have not
  int requests_ = 0;
  std::optional<Answer> grouped_;
  std::unordered_map<std::string, std::vector<std::uint32_t>> rows_;  // of that, by those values
};

}  // namespace almanac::model
