// Rows that carry only what changed.
//
//   events   (a, 1)   (NULL, 2)   (b, NULL)   deleted   (c, NULL)
//   filled   (a, 1)   (a, 2)      (b, 2)      deleted   (c, NULL)
//
// Events keep their NULLs, so that a late row reaches the rows after it. Versions are derived from the filled ones.
#pragma once

#include "history/key_timeline.h"

namespace almanac::history {

// Gives a row that meaning of its NULLs, if it has any.
void mark_nulls(const Dimension& dimension, KeyEvent& event, KeyEvent::Nulls nulls);

// The one event that two of the same time come to.
KeyEvent laid_over(const Dimension& dimension, const KeyEvent& earlier, KeyEvent later, RowPool& pool);

// The timeline's events, each row with the values that it leaves unchanged. The first also has the type 0 values that
// only later rows give. Without the timeline's start, the stored versions tell what came before, which holds as long as
// events have only been appended.
KeyEvents filled_events(const Dimension& dimension, const KeyTimeline& timeline, RowPool& pool);

}  // namespace almanac::history
