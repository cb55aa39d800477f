// An edit with no end lasts until the input next changes the key.
//
//   events     a          b          b          c
//   edit            [--- x ---------------------------->       made when the first b was the newest row
//   versions   [ a )[--- x ---------------------)[--- c --->
//
// It lies over all that was known when it was made. Its *baseline* is the newest of those events, and it gives way
// where the events, from that time on, first say something else in the type 2 columns. That end is worked out anew at
// each load, so a late or corrected row moves it.
//
// Among the edits, its pieces are of the kind kRow, or kEmptiedOnward: later edits with an end may have cut it in
// several.
#pragma once

#include "history/key_timeline.h"

namespace almanac::history {

// For an edit that starts at `from`, where the events up to `known_until` were known: the newest from there on, as a
// kRow or a kEnd. Without one it is a kVoid at `from`, which stands for whatever is in force just before.
KeyEvent baseline_of(const KeyEvents& events, Time from, Instant known_until = kForever);

// The timeline's edits as they hold against `events`: each a kOpening or a kEmptied, with a kEnd where one has given
// way. Where the timeline has no baseline, none has.
KeyEvents edits_in_effect(const Dimension& dimension, const KeyTimeline& timeline, const KeyEvents& events);

}  // namespace almanac::history
