// Hinnant's date, made to read English names and a decimal point whatever the host's locale.
#pragma once

#ifndef ONLY_C_LOCALE
#define ONLY_C_LOCALE 1  // NOLINT(cppcoreguidelines-macro-usage): the library's own switch
#endif
// GCC takes the seconds that its parser has failed to read, and then discards, for a value that is used.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop
