#include "measures/numeric_comparisons.h"

#include <algorithm>
#include <vector>

#include "options/tokenizer.h"
#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

class ComparisonRewriter {
 public:
  ComparisonRewriter(std::string_view options, const std::function<bool(const Syntax&)>& holds_numbers)
      : options_(enclose(std::string(options) + (options.empty() ? "" : ", ") + "checks=lenient", '\'')),
        holds_numbers_(holds_numbers) {}

  std::string rewritten(const Syntax& tree) const {
    std::vector<const Syntax*> comparisons;
    tree.walk([&](const Syntax& node) {
      const bool orders =
          node.kind == Syntax::Kind::kOperator &&
          (node.name == "between" || node.name == "<" || node.name == "<=" || node.name == ">" || node.name == ">=");
      if (orders) comparisons.push_back(&node);
      return !orders;
    });
    std::ranges::sort(comparisons, std::less{}, [](const Syntax* node) { return node->source.data(); });
    Splicer sql(tree.source);
    for (const Syntax* node : comparisons) sql.replace(node->source, " (" + comparison(*node) + ") ");
    return sql.result();
  }

 private:
  std::string comparison(const Syntax& node) const {
    const std::vector<Syntax>& sides = node.operands;
    if (node.name != "between") return comparison(sides[0], node.name, sides[1]);
    const std::string_view between(sides[0].source.data() + sides[0].source.size(), sides[1].source.data());
    const bool negated = std::ranges::any_of(tokenize(between), [](const Token& token) { return token.is("not"); });
    return (negated ? "NOT (" : "(") + comparison(sides[0], ">=", sides[1]) + " AND " +
           comparison(sides[0], "<=", sides[2]) + ")";
  }

  std::string comparison(const Syntax& left, const std::string& symbol, const Syntax& right) const {
    const std::string a = "(" + rewritten(left) + ")";
    const std::string b = "(" + rewritten(right) + ")";
    if (a.size() + b.size() > kLongest) throw Error("too long");
    std::string plain = a + symbol + b;
    if (is_text(left) || is_text(right) || (is_number(left) && is_number(right))) return plain;
    const auto read = [&](const std::string& side) { return "almanac_number(" + side + ", " + options_ + ")"; };
    const auto is = [](const std::string& side) { return "typeof(" + side + ") IN ('integer', 'real')"; };
    return "coalesce(CASE WHEN " + is(a) + " AND typeof(" + b + ") = 'text' THEN " + a + symbol + read(b) + " WHEN " +
           is(b) + " AND typeof(" + a + ") = 'text' THEN " + read(a) + symbol + b + " END, " + plain + ")";
  }

  static bool is_text(const Syntax& side) {
    return side.kind == Syntax::Kind::kLiteral && side.literal.get().is_text();
  }

  bool is_number(const Syntax& side) const {
    if (side.kind == Syntax::Kind::kName) return holds_numbers_ && holds_numbers_(side);
    if (side.kind == Syntax::Kind::kLiteral) return true;
    return side.kind == Syntax::Kind::kOperator && side.name != "||" && !side.name.starts_with("->") &&
           (side.name != "+" || side.operands.size() > 1);
  }

  static constexpr std::size_t kLongest = 100'000;
  std::string options_;
  const std::function<bool(const Syntax&)>& holds_numbers_;
};

}  // namespace

std::string with_numeric_comparisons(std::string_view sql, std::string_view options,
                                     const std::function<bool(const Syntax&)>& holds_numbers) {
  try {
    return ComparisonRewriter(options, holds_numbers).rewritten(parse_expression(sql));
  } catch (const Error&) {
    return std::string(sql);  // SQLite will say what is wrong with it, if anything is
  }
}

}  // namespace almanac
