// `name=value` options, checked against the declarations that also give their help.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "options/tokenizer.h"
#include "values/time_parser.h"
#include "values/value.h"

namespace almanac {

struct OptionSpec;
using OptionList = std::vector<OptionSpec>;

struct OptionSpec {
  std::string_view name;
  std::string_view help;  // one line
  bool repeated = false;
  std::string_view alias = {};
  OptionList fields = {};  // where the value is a record, or a list of records
};

// An option that both lists declare comes once, as the first has it.
OptionList operator+(OptionList first, const OptionList& second);

class Options;

// One option's value, as written. Each accessor reads it in one way, or throws an error that names the option.
class Option {
 public:
  Option(std::string name, std::string source, const OptionSpec* spec, std::size_t offset = 0);

  // With the records around it: "input.from".
  const std::string& name() const { return name_; }
  const std::string& source() const { return source_; }
  // Where source() begins in the text of the outermost options, in bytes.
  std::size_t offset() const { return offset_; }
  std::string_view help() const { return spec_->help; }
  // They point into this object.
  std::vector<Token> tokens() const { return tokenize(source_); }

  // A bare word or number, or the content of a string or a quoted name.
  std::string text() const;
  // An integer or a real for a bare number, NULL for a bare NULL, else text().
  OwnedValue value() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t greatest) const;
  double real() const;
  CalendarDuration duration() const;

  template <class T>
  T choice(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    std::vector<std::string> names;
    for (const auto& entry : choices) names.emplace_back(entry.first);
    return (choices.begin() + position_in(names))->second;
  }
  // Which of `names` the value is, in any letter case.
  std::size_t position_in(std::span<const std::string> names) const;

  // The items of (a, b), or else the value itself.
  std::vector<Option> items() const;
  // The text of each item; a lone string is cut at its commas, and "" is no name.
  std::vector<std::string> names() const;
  // (name=value, ...), checked against the declared fields.
  Options record() const;
  // A list of records, or one record.
  std::vector<Options> records() const;
  // (name=value, ...) with names of the user's choice.
  std::vector<std::pair<std::string, Option>> pairs() const;

  bool is_quoted() const;
  bool is_record() const;
  bool is_query() const;  // (SELECT ...), (WITH ...) or (VALUES ...)

  // Throws "name=value: problem".
  [[noreturn]] void fail(const std::string& problem) const;

 private:
  std::size_t offset_of(Tokens part) const;

  std::string name_;
  std::string source_;
  const OptionSpec* spec_;
  std::size_t offset_;
};

// Refuses names that are unknown, or repeated without leave. `declared` must outlive the object and its options.
class Options {
 public:
  Options() = default;
  Options(std::string_view source, const OptionList& declared, std::string prefix = {}, std::size_t offset = 0);

  // Options are asked for by their declared name, never the alias. Null when absent.
  const Option* find(std::string_view name) const;
  const Option& required(std::string_view name) const;
  std::vector<Option> all(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }

  std::string text(std::string_view name, std::string_view fallback) const;
  bool boolean(std::string_view name, bool fallback) const;
  std::int64_t integer(std::string_view name, std::int64_t least, std::int64_t greatest, std::int64_t fallback) const;
  template <class T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> choices, T fallback) const {
    const Option* option = find(name);
    return option != nullptr ? option->choice(choices) : fallback;
  }

  // Throws if both are given.
  void exclusive(std::string_view one, std::string_view other) const;
  // Throws if `name` is given without `needed`.
  void needs(std::string_view name, std::string_view needed) const;

  // Adds an option that came by another road, under the same checks.
  void add(std::string_view name, std::string source, std::size_t offset = 0);

 private:
  const OptionList* declared_ = nullptr;
  std::string prefix_;
  std::vector<std::pair<std::string_view, Option>> given_;
};

}  // namespace almanac
