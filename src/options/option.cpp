// The ways of reading one option's value.
#include <algorithm>

#include "options/options.h"
#include "values/error.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

bool is_enclosed(Tokens tokens) {
  return !tokens.empty() && tokens.front().is("(") && closing_parenthesis(tokens, 0) == tokens.size() - 1;
}

Tokens inside(Tokens tokens) { return is_enclosed(tokens) ? tokens.subspan(1, tokens.size() - 2) : tokens; }

bool is_pair(Tokens tokens) {
  return tokens.size() >= 2 && tokens[0].kind != Token::Kind::kSymbol && tokens[1].is("=");
}

}  // namespace

Option::Option(std::string name, std::string source, const OptionSpec* spec, std::size_t offset)
    : name_(std::move(name)), source_(std::move(source)), spec_(spec), offset_(offset) {}

std::size_t Option::offset_of(Tokens part) const {
  return offset_ + static_cast<std::size_t>(part.front().text.data() - source_.data());
}

void Option::fail(const std::string& problem) const {
  constexpr std::size_t kLongestShown = 80;
  throw Error(name_ + (source_.size() > kLongestShown ? "" : "=" + source_) + ": " + problem);
}

bool Option::is_quoted() const {
  const std::vector<Token> all = tokens();
  const Tokens content = inside(all);
  return content.size() == 1 &&
         (content[0].kind == Token::Kind::kString || content[0].kind == Token::Kind::kIdentifier);
}

bool Option::is_query() const {
  const std::vector<Token> all = tokens();
  return all.size() > 3 && is_enclosed(all) && !all[2].is(",") && !all[2].is("=") &&
         (all[1].is("select") || all[1].is("with") || all[1].is("values"));
}

bool Option::is_record() const {
  const std::vector<Token> all = tokens();
  return is_enclosed(all) && is_pair(inside(all));
}

std::string Option::text() const {
  const std::vector<Token> all = tokens();
  const Tokens content = inside(all);
  if (content.size() == 1) return content[0].unquoted();
  if (content.empty() || split(content).size() > 1) fail("takes one value; give one");
  // Parentheses may belong to an expression, as in max(x) - min(x).
  return std::string(source_of(content));
}

OwnedValue Option::value() const {
  const std::string written = text();
  if (is_quoted()) return OwnedValue(Value::of_text(written));
  return OwnedValue(same_name(written, "null") ? Value{} : with_numeric_affinity(Value::of_text(written)));
}

bool Option::boolean() const {
  return choice<bool>({{"true", true}, {"false", false}, {"yes", true}, {"no", false}, {"1", true}, {"0", false}});
}

std::int64_t Option::integer(std::int64_t least, std::int64_t greatest) const {
  const Value number = parse_number(Value::of_text(text()), {}).number;
  std::int64_t whole = number.is_integer() ? number.integer() : 0;
  if (!number.is_integer() && !(number.is_real() && whole_number(number.real(), whole))) {
    fail("is not a whole number; give one");
  }
  if (whole < least || whole > greatest) {
    fail("is past the limit; give a number from " + std::to_string(least) + " to " + std::to_string(greatest));
  }
  return whole;
}

double Option::real() const {
  const Value number = parse_number(Value::of_text(text()), {}).number;
  if (number.is_null()) fail("is not a number; write one such as 2 or -5.5");
  return number.number();
}

CalendarDuration Option::duration() const {
  const std::optional<CalendarDuration> parsed = parse_duration(text());
  if (!parsed) fail("is not a duration of up to 10,000 years; write one such as '15 minutes' or '1 day'");
  return *parsed;
}

std::size_t Option::position_in(std::span<const std::string> names) const {
  const std::string written = text();
  const auto found =
      std::ranges::find_if(names, [&](const std::string& name) { return same_name(name, trim(written)); });
  if (found == names.end()) fail("is not one of " + join(names) + "; choose one of them");
  return static_cast<std::size_t>(found - names.begin());
}

std::vector<Option> Option::items() const {
  const std::vector<Token> all = tokens();
  if (!is_enclosed(all) || is_query()) return {*this};
  std::vector<Option> items;
  for (const Tokens item : split(inside(all))) {
    if (item.empty()) fail("has an empty item; remove the stray comma");
    items.emplace_back(name_, std::string(source_of(item)), spec_, offset_of(item));
  }
  return items;
}

std::vector<std::string> Option::names() const {
  std::vector<std::string> names;
  for (const Option& item : items()) names.push_back(item.text());
  if (names.size() == 1 && names.front().empty()) return {};
  if (names.size() != 1 || tokens().front().kind != Token::Kind::kString) return names;
  const std::string list = std::move(names.front());
  names.clear();
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    const std::string_view name = trim(std::string_view(list).substr(start, end - start));
    if (!name.empty()) names.emplace_back(name);
    start = end + 1;
  }
  return names;
}

Options Option::record() const {
  static const OptionList no_fields;
  const OptionList& fields = spec_ != nullptr ? spec_->fields : no_fields;
  if (!is_record())
    fail("is not a record; write (" + std::string(fields.empty() ? "name" : fields[0].name) + "=..., ...)");
  const std::vector<Token> all = tokens();
  return {source_of(inside(all)), fields, name_ + ".", offset_of(inside(all))};
}

std::vector<Options> Option::records() const {
  if (is_record()) return {record()};
  std::vector<Options> records;
  for (const Option& item : items()) records.push_back(item.record());
  return records;
}

std::vector<std::pair<std::string, Option>> Option::pairs() const {
  std::vector<std::pair<std::string, Option>> pairs;
  for (const Option& item : items()) {
    const std::vector<Token> all = item.tokens();
    if (!is_pair(all) || all.size() == 2) item.fail("is not of the form name=value; write it so");
    const std::string name = all[0].unquoted();
    pairs.emplace_back(name, Option(name_ + "." + name, std::string(source_of(Tokens(all).subspan(2))), nullptr));
  }
  return pairs;
}

}  // namespace almanac
