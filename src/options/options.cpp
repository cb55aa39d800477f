#include "options/options.h"

#include <algorithm>

#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

// A query's own parentheses are SQLite's to count.
void check_nesting(Tokens tokens) {
  constexpr int kDeepest = 16;
  int depth = 0;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at].is(")")) --depth;
    if (!tokens[at].is("(")) continue;
    if (tokens[at + 1].is("select") || tokens[at + 1].is("with") || tokens[at + 1].is("values")) {
      at = closing_parenthesis(tokens, at);
    } else if (++depth > kDeepest) {
      throw Error("options are nested past the limit of 16 deep; remove some parentheses");
    }
  }
}

}  // namespace

OptionList operator+(OptionList first, const OptionList& second) {
  for (const OptionSpec& option : second) {
    if (std::ranges::count(first, option.name, &OptionSpec::name) == 0) first.push_back(option);
  }
  return first;
}

Options::Options(std::string_view source, const OptionList& declared, std::string prefix, std::size_t offset)
    : declared_(&declared), prefix_(std::move(prefix)) {
  const std::vector<Token> tokens = tokenize(source);
  check_nesting(tokens);
  for (const Tokens pair : split(tokens)) {
    if (pair.empty()) continue;
    if (pair.size() < 2 || !pair[1].is("=")) {
      throw Error(describe(Value::of_text(source_of(pair))) +
                  " is not of the form name=value; put a list in parentheses, as in dimensions=(a, b)");
    }
    const std::string_view value = source_of(pair.subspan(2));
    add(pair[0].unquoted(), std::string(value),
        value.empty() ? 0 : offset + static_cast<std::size_t>(value.data() - source.data()));
  }
}

void Options::add(std::string_view name, std::string source, std::size_t offset) {
  const auto spec = std::ranges::find_if(*declared_, [&](const OptionSpec& candidate) {
    return same_name(candidate.name, name) || (!name.empty() && same_name(candidate.alias, name));
  });
  if (spec == declared_->end()) {
    std::vector<std::string> names;
    for (const OptionSpec& known : *declared_) names.emplace_back(known.name);
    throw Error("unknown option " + prefix_ + std::string(name) + "; " + suggest(name, names));
  }
  const std::string full_name = prefix_ + std::string(same_name(spec->name, name) ? spec->name : spec->alias);
  if (!spec->repeated && has(spec->name)) throw Error("option " + full_name + " is repeated; give it once");
  if (tokenize(source).empty()) throw Error("option " + full_name + " has no value; give one, or leave it out");
  given_.emplace_back(spec->name, Option(full_name, std::move(source), &*spec, offset));
}

const Option* Options::find(std::string_view name) const {
  const auto found = std::ranges::find(given_, name, [](const auto& entry) { return entry.first; });
  return found == given_.end() ? nullptr : &found->second;
}

const Option& Options::required(std::string_view name) const {
  const Option* option = find(name);
  if (option == nullptr)
    throw Error("option " + prefix_ + std::string(name) + " is missing; add " + std::string(name) + "=...");
  return *option;
}

std::vector<Option> Options::all(std::string_view name) const {
  std::vector<Option> options;
  for (const auto& [given, option] : given_) {
    if (given == name) options.push_back(option);
  }
  return options;
}

std::string Options::text(std::string_view name, std::string_view fallback) const {
  const Option* option = find(name);
  return option != nullptr ? option->text() : std::string(fallback);
}

bool Options::boolean(std::string_view name, bool fallback) const {
  const Option* option = find(name);
  return option != nullptr ? option->boolean() : fallback;
}

std::int64_t Options::integer(std::string_view name, std::int64_t least, std::int64_t greatest,
                              std::int64_t fallback) const {
  const Option* option = find(name);
  return option != nullptr ? option->integer(least, greatest) : fallback;
}

void Options::exclusive(std::string_view one, std::string_view other) const {
  if (!has(one) || !has(other)) return;
  throw Error("options " + required(one).name() + " and " + required(other).name() + " conflict; give one of them");
}

void Options::needs(std::string_view name, std::string_view needed) const {
  if (has(name) && !has(needed)) required(name).fail("needs the option " + std::string(needed) + "; add it");
}

}  // namespace almanac
