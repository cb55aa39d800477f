// Pragmas that a read can do without. An application's authorizer may allow nothing but SELECT.
#pragma once

#include <string_view>

#include "sqlite/database.h"

namespace almanac::sqlite {

// False if the authorizer refused something in `work`.
template <class Work>
bool unless_refused(const Work& work) {
  try {
    work();
    return true;
  } catch (const Failure& failure) {
    if (failure.code() != SQLITE_AUTH) throw;
    return false;
  }
}

// The answer to a PRAGMA statement; NULL where the authorizer refuses or ignores it.
inline OwnedValue setting(Database db, std::string_view pragma) {
  OwnedValue answer;
  unless_refused([&] { answer = db.scalar(pragma); });
  return answer;
}

}  // namespace almanac::sqlite
