#include "values/time_pattern.h"

#include <algorithm>
#include <sstream>

#include "values/date_library.h"
#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::string_view kConversions = "YymbBhdejaAHIMSpzZFTRDGVUWuw%";

// 0 for a conversion that is not a fixed number of digits.
std::size_t digits_of(char conversion) {
  if (conversion == 'Y') return 4;
  if (conversion == 'j') return 3;
  return std::string_view("ymdHMS").find(conversion) != std::string_view::npos ? 2 : 0;
}

// The library's seconds take a fraction, and so any digits and point that follow them.
bool crowds_seconds(std::string_view rest) {
  return rest.starts_with('.') || (rest.size() > 1 && rest[0] == '%' && digits_of(rest[1]) > 0);
}

}  // namespace

TimePattern::TimePattern(std::string_view pattern) : text_(pattern) {
  std::string form;
  std::size_t offset_at = std::string::npos;
  bool only_digits = true;
  for (std::string_view rest = trim(pattern); !rest.empty();) {
    const std::size_t size = rest[0] != '%' ? 1 : (rest.starts_with("%-") ? 3 : 2);
    const std::string_view part = rest.substr(0, size);
    rest.remove_prefix(part.size());
    if (size == 1) {
      form += part;
      only_digits = false;
      continue;
    }
    const char conversion = part.back();
    if (part.size() < size || kConversions.find(conversion) == std::string_view::npos) {
      throw Error("has " + std::string(part) +
                  ", which is no conversion; use %Y %y %m %b %d %j %a %H %I %M %S %S.%f %p %z or %Z");
    }
    const bool has_fraction = (conversion == 'S' || conversion == 'T') && rest.starts_with(".%f");
    if (has_fraction) rest.remove_prefix(3);
    if (conversion == 'z') offset_at = form.size();
    form += conversion == 'S' && !has_fraction && crowds_seconds(rest) ? "%2" : "%";
    form += conversion;
    conversions_ += conversion;
    only_digits = only_digits && !has_fraction && digits_of(conversion) > 0;
    digits_ += digits_of(conversion);
  }
  if (!only_digits) digits_ = 0;
  require_whole();
  forms_.push_back(form);
  if (offset_at == std::string::npos) return;
  for (const char* other : {"%Ez", "Z"}) forms_.push_back(std::string(form).replace(offset_at, 2, other));
}

void TimePattern::require_whole() const {
  if (!has("YyFDG")) throw Error("has no year; add %Y or %y");
  if (has("VUW") ? !has("uwaA") : !has("mbBhjFD")) {
    throw Error("has no month; add %m or %b, or %j, or a week with its day as in %G-W%V-%u");
  }
  if (has("I") != has("p")) throw Error("has half of a 12-hour clock; write %I with %p, or %H alone");
  if (has("MS") && !has("HIR")) throw Error("has minutes or seconds but no hour; write %m for the month, or add %H");
  if (has("HIRTzZ") && !has_day()) throw Error("has a clock but no day; add %d");
}

std::optional<WrittenTime> TimePattern::read(std::string_view text, int first_year) const {
  std::string plain;
  while (!text.empty()) {
    const std::size_t space = leading_space(text);
    plain += space > 0 ? ' ' : text.front();
    text.remove_prefix(std::max<std::size_t>(space, 1));
  }
  if (digits_ > 0) {
    // As a number, 05012024 has lost its zero.
    if (plain.size() + 1 == digits_ && conversions_.front() != 'Y') plain.insert(0, "0");
    if (plain.size() != digits_) return std::nullopt;
  }
  for (const std::string& form : forms_) {
    if (std::optional<WrittenTime> written = read_as(form, plain, first_year)) return written;
  }
  return std::nullopt;
}

std::optional<WrittenTime> TimePattern::read_as(const std::string& form, const std::string& text,
                                                int first_year) const {
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  in.exceptions(std::ios::badbit);  // or running out of memory would look like a time that does not fit
  date::fields<std::chrono::nanoseconds> fields;
  std::chrono::minutes offset{0};
  WrittenTime written;
  date::from_stream(in, form.c_str(), fields, &written.abbreviation, &offset);
  if (in.fail() || in.rdbuf()->in_avail() > 0) return std::nullopt;

  CivilDate civil{static_cast<int>(fields.ymd.year()), static_cast<int>(static_cast<unsigned>(fields.ymd.month())),
                  has_day() ? static_cast<int>(static_cast<unsigned>(fields.ymd.day())) : 1};
  if (has_short_year()) civil.year = full_year(civil.year % 100, first_year);
  // The library's %Y takes 24 for the year 24.
  if (!is_valid(civil) || (!has_short_year() && civil.year < 100 && civil.year != 1)) return std::nullopt;
  written.time = {.instant = day_of(civil), .precision = has_day() ? Precision::kDay : Precision::kMonth};
  const ClockTime clock{static_cast<int>(fields.tod.hours().count()), static_cast<int>(fields.tod.minutes().count()),
                        static_cast<int>(fields.tod.seconds().count()),
                        static_cast<int>(fields.tod.subseconds().count())};
  if (fields.has_tod && !add_clock(written.time, clock, clock.nanosecond != 0)) return std::nullopt;
  if (has("z") || is_utc_name(written.abbreviation)) {
    written.abbreviation.clear();
    if (!set_offset(written.time, offset)) return std::nullopt;
  }
  return written;
}

}  // namespace almanac
