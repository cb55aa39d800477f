// Advice must never lead to a wrong number, so a mark that changes a number's size or sign is never called a unit.
#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

// Each word stands between spaces.
constexpr std::string_view kLedgerSigns = " dr cr db debit credit ";
constexpr std::string_view kMinusMarks = " \u2010 \u2011 \u2012 \u2013 \u2014 \ufe63 \u25b2 \u25b3 minus ";
constexpr std::string_view kMultipliers =
    " k mn bn tn mio mrd tsd thousand thousands million millions billion billions lakh lakhs crore crores \u4e07 "
    "\u5104 ";
constexpr std::string_view kBoundMarks = " < > <= >= \u2264 \u2265 \u00b1 ";
constexpr std::string_view kFractions = " \u00bc \u00bd \u00be \u2153 \u2154 \u215b \u215c \u215d \u215e ";

bool is_among(std::string_view mark, std::string_view words) {
  if (mark.ends_with('.')) mark.remove_suffix(1);
  return words.find(" " + to_lower(mark) + " ") != std::string_view::npos;
}

bool is_ledger_sign(std::string_view word) { return is_among(word, kLedgerSigns); }

// 300 K may be a temperature, but 300K and $3m are sums of money.
bool is_multiplier(const std::string& mark, std::string_view text) {
  if (mark == "K") return text.find(" K") == std::string_view::npos;
  if (mark == "m" || mark == "B") return !text.empty() && !is_digit(text.front()) && text.front() != '-';
  return mark == "M" || is_among(mark, kMultipliers);
}

std::string listing(std::string_view option, std::vector<std::string> marks, std::span<const std::string> more) {
  marks.insert(marks.end(), more.begin(), more.end());
  for (std::string& mark : marks) mark = enclose(mark, '\'');
  return std::string(option) + "=(" + join(marks) + ")";
}

// Whether a debit or a credit is the negative one depends on whose books they are.
std::string ledger_advice(const std::string& mark, const NumberFormat& format) {
  const auto is_credit = [](const std::string& word) { return to_lower(word.front()) == 'c'; };
  const auto is_opposite = [&](const std::string& word) {
    return is_ledger_sign(word) && is_credit(word) != is_credit(mark);
  };
  const auto is_alike = [&](const std::string& word) { return is_ledger_sign(word) && !is_opposite(word); };
  std::string negative = listing("negative_marks", format.negative_marks, {&mark, 1});
  std::string positive = listing("unit_marks", format.unit_marks, {&mark, 1});
  if (std::ranges::any_of(format.negative_marks, is_opposite)) return positive;
  if (std::ranges::any_of(format.negative_marks, is_alike) || std::ranges::any_of(format.unit_marks, is_opposite))
    return negative;
  const bool is_spelled_out = is_among(mark, " debit credit ");
  const std::string opposite = is_credit(mark) ? (is_spelled_out ? "debit" : "DR") : (is_spelled_out ? "credit" : "CR");
  std::vector<std::string> units = format.unit_marks;
  std::erase_if(units, is_alike);
  return negative + " and " + listing("unit_marks", units, {&opposite, 1}) + " if " + mark + " means a minus, or " +
         listing("negative_marks", format.negative_marks, {&opposite, 1}) + " and " + positive + " if " + opposite +
         " does";
}

// "EUR DR" is a unit and a sign.
std::vector<std::string> words_of(std::string_view mark) {
  std::vector<std::string> words;
  for (std::size_t end = 0; !mark.empty(); mark = trim(mark.substr(end))) {
    end = std::min(mark.find(' '), mark.size());
    words.emplace_back(mark.substr(0, end));
  }
  return words;
}

}  // namespace

std::string number_advice(Value value, const NumberFormat& format) {
  if (!value.is_text()) return "convert the blob in a view";
  if (spells_number(value, format)) return "integer overflow: write it with a decimal mark to read it as a real";
  constexpr const char* kCleanIt = "clean it in a view, or list it in missing_values if it means no value";
  const std::string_view text = trim(value.bytes());
  const NumberOptions missing = missing_number_options(value, format);
  std::vector<std::string> steps;
  if (!missing.decimal_marks.empty()) {
    steps.push_back(join(missing.decimal_marks, " or ") +
                    (format.decimal_mark != 0 ? " if all the numbers are written so" : ""));
  }
  for (const std::string& mark : missing.marks) {
    for (const std::string& word : words_of(mark)) {
      const auto is_it = [&](const std::string& listed) { return same_name(listed, word); };
      if (std::ranges::any_of(format.negative_marks, is_it)) return "it has two signs, so clean it in a view";
      if (is_multiplier(word, text)) return word + " may multiply the number, so work it out in a view";
      if (is_among(word, kBoundMarks)) return "it is only a bound, so choose the number that stands for it in a view";
      if (is_among(word, kFractions)) return word + " is a part of the number, so write it as a decimal in a view";
      const bool is_minus = is_among(word, kMinusMarks);
      if (is_minus && text.ends_with(word)) return kCleanIt;  // a price tag's dash, in place of the cents
      if (!is_minus && !is_ledger_sign(word)) continue;
      steps.push_back(is_minus ? listing("negative_marks", format.negative_marks, {&word, 1})
                               : ledger_advice(word, format));
      return "set " + join(steps, ", and ");
    }
  }
  if (!missing.marks.empty()) {
    const std::string units = listing("unit_marks", format.unit_marks, missing.marks);
    const auto known = std::ranges::find_if_not(format.unit_marks, is_ledger_sign);
    if (known != format.unit_marks.end()) {
      return "convert it in a view if " + missing.marks[0] + " is another unit than " + *known + ", since " + units +
             " would take the two for one";
    }
    steps.push_back(units + " if all the numbers are in one unit");
  }
  return steps.empty() ? kCleanIt : "set " + join(steps, ", and ");
}

}  // namespace almanac
