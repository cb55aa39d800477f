#include "sqlite/barrier.h"

#include <new>

#include "sqlite/database.h"
#include "sqlite/stack_errors.h"

namespace almanac::sqlite {

int report_exception(std::string_view who, char** message) noexcept {
  const auto report = [&](int code, const char* what) {
    if ((code & 0xff) == SQLITE_NOMEM) return SQLITE_NOMEM;
    for (const std::string_view fault : {kStackTooDeep, kStackTooWide}) {
      if (const std::string_view text = what; text.ends_with(fault)) what += text.size() - fault.size();
    }
    sqlite3_free(*message);
    *message = code == SQLITE_INTERRUPT ? sqlite3_mprintf("%s", sqlite3_errstr(code))
                                        : sqlite3_mprintf("%.*s: %s", static_cast<int>(who.size()), who.data(), what);
    return *message == nullptr ? SQLITE_NOMEM : code;
  };
  try {
    throw;
  } catch (const Failure& failure) {
    return report(failure.code(), failure.what());
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  } catch (const std::length_error&) {
    return SQLITE_NOMEM;
  } catch (const std::exception& error) {
    return report(SQLITE_ERROR, error.what());
  } catch (...) {
    return report(SQLITE_ERROR, "an unknown exception");
  }
}

}  // namespace almanac::sqlite
