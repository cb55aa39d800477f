// The one place where exceptions stop, since one that leaves a callback aborts the host.
#pragma once

#include <exception>
#include <string_view>

#include "sqlite/api.h"

namespace almanac::sqlite {

// The result code for the exception being handled. `*message` is replaced by "who: what", from sqlite3_malloc.
int report_exception(std::string_view who, char** message) noexcept;

// Runs a virtual table's callback.
template <class Work>
int guarded(std::string_view who, char** message, const Work& work) noexcept {
  try {
    work();
    return SQLITE_OK;
  } catch (...) {
    return report_exception(who, message);
  }
}

// Runs a function's callback.
template <class Work>
void guarded(std::string_view who, sqlite3_context* context, const Work& work) noexcept {
  char* message = nullptr;
  const int code = guarded(who, &message, work);
  if (code == SQLITE_OK) return;
  if (code == SQLITE_NOMEM) return sqlite3_result_error_nomem(context);
  sqlite3_result_error(context, message, -1);
  sqlite3_result_error_code(context, code);
  sqlite3_free(message);
}

// Carries an exception out of a callback and across SQLite's frames, to the code of ours that ran the statement.
class Relay {
 public:
  // False if `work` threw.
  template <class Work>
  bool inside(const Work& work) noexcept {
    try {
      work();
      return true;
    } catch (...) {
      caught_ = std::current_exception();
      return false;
    }
  }

  template <class Work>
  void around(const Work& work) {
    try {
      work();
    } catch (...) {
      if (!caught_) throw;
    }
    rethrow();
  }

  void rethrow() const {
    if (caught_) std::rethrow_exception(caught_);
  }

 private:
  std::exception_ptr caught_;
};

}  // namespace almanac::sqlite
