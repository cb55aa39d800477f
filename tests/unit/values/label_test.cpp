#include "values/label.h"

#include <gtest/gtest.h>
#include <utf8proc.h>

#include <array>
#include <string>

namespace almanac {
namespace {

std::string folded_label(std::string_view label) { return std::string(LabelFolder().fold(label)); }

TEST(LabelFolder, FoldsCaseFormWidthAndSpaces) {
  EXPECT_EQ(folded_label(" Old \t MILL\n"), "old mill");
  EXPECT_EQ(folded_label("\ufeff\uff2fld\u3000\u00a0Mi\u200bll\u2028"), "old mill");
  EXPECT_EQ(folded_label("CAF\u00c9"), "cafe\u0301");
  EXPECT_EQ(folded_label("Stra\u00dfe"), "strasse");
  EXPECT_EQ(folded_label("\u039f\u0394\u039f\u03a3"), folded_label("\u03bf\u03b4\u03bf\u03c2"));
}

TEST(LabelFolder, KeepsTheBytesOfTextThatIsNotUtf8) { EXPECT_EQ(folded_label("CAF\xc9 "), "caf\xc9"); }

// A stored distinct count holds folded labels, and folds them again as it reads them.
TEST(LabelFolder, ChangesNoFoldedLabel) {
  LabelFolder folder;
  for (utf8proc_int32_t code_point = 0; code_point < 0x20000; ++code_point) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    const std::string label(bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data()));
    const std::string once(folder.fold("a" + label + "\u0301"));
    ASSERT_EQ(folder.fold(once), once) << code_point;
  }
}

}  // namespace
}  // namespace almanac
