// Hinnant's date, made to read English names and a decimal point whatever the host's locale.
#pragma once

#ifndef ONLY_C_LOCALE
#define ONLY_C_LOCALE 1  // NOLINT(cppcoreguidelines-macro-usage): the library's own switch
#endif
#include <date/date.h>
