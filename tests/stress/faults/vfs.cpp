// The default VFS, with calls that can be made to fail.
#include "faults/injector.h"

namespace stress {
namespace {

sqlite3_vfs* real_vfs = nullptr;

// The real file lies right behind ours.
sqlite3_file* real_file(sqlite3_file* file) { return file + 1; }

template <auto kMethod, class Result, class... Arguments>
Result passed_on(sqlite3_file* file, Arguments... arguments) {
  return (real_file(file)->pMethods->*kMethod)(real_file(file), arguments...);
}

template <auto kMethod, int kError, class... Arguments>
int failing(sqlite3_file* file, Arguments... arguments) {
  return injector.refuses(Resource::kIo) ? kError : passed_on<kMethod, int>(file, arguments...);
}

using Io = sqlite3_io_methods;

int write_file(sqlite3_file* file, const void* bytes, int count, sqlite3_int64 offset) {
  sqlite3_int64 size = 0;
  passed_on<&Io::xFileSize, int>(file, &size);
  if (offset + count > size && injector.refuses(Resource::kDisk)) return SQLITE_FULL;
  return failing<&Io::xWrite, SQLITE_IOERR_WRITE>(file, bytes, count, offset);
}

// The power never fails here, so a sync need not wait for the disk.
int sync_file(sqlite3_file* /*file*/, int /*flags*/) {
  return injector.refuses(Resource::kIo) ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

const Io kFaultyMethods{
    .iVersion = 2,
    .xClose = passed_on<&Io::xClose>,
    .xRead = failing<&Io::xRead, SQLITE_IOERR_READ>,
    .xWrite = write_file,
    .xTruncate = failing<&Io::xTruncate, SQLITE_IOERR_TRUNCATE>,
    .xSync = sync_file,
    .xFileSize = failing<&Io::xFileSize, SQLITE_IOERR_FSTAT>,
    .xLock = failing<&Io::xLock, SQLITE_IOERR_LOCK>,
    .xUnlock = passed_on<&Io::xUnlock>,
    .xCheckReservedLock = passed_on<&Io::xCheckReservedLock>,
    .xFileControl = passed_on<&Io::xFileControl>,
    .xSectorSize = passed_on<&Io::xSectorSize>,
    .xDeviceCharacteristics = passed_on<&Io::xDeviceCharacteristics>,
    .xShmMap = passed_on<&Io::xShmMap>,
    .xShmLock = passed_on<&Io::xShmLock>,
    .xShmBarrier = passed_on<&Io::xShmBarrier>,
    .xShmUnmap = passed_on<&Io::xShmUnmap>,
};

int open_file(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* granted) {
  file->pMethods = nullptr;
  if (injector.refuses(Resource::kIo)) return SQLITE_IOERR;
  const int code = real_vfs->xOpen(real_vfs, name, real_file(file), flags, granted);
  if (code == SQLITE_OK) file->pMethods = &kFaultyMethods;
  return code;
}

}  // namespace

void install_faulty_vfs() {
  real_vfs = sqlite3_vfs_find(nullptr);
  static sqlite3_vfs faulty = *real_vfs;
  faulty.zName = Injector::kVfs;
  faulty.szOsFile += sizeof(sqlite3_file);
  faulty.xOpen = open_file;
  faulty.xDelete = [](sqlite3_vfs*, const char* name, int) {
    return injector.refuses(Resource::kIo) ? SQLITE_IOERR_DELETE : real_vfs->xDelete(real_vfs, name, 0);
  };
  // Trials are compared with each other, so a stored time must be the same in all.
  faulty.xCurrentTimeInt64 = [](sqlite3_vfs*, sqlite3_int64* julian_milliseconds) {
    *julian_milliseconds = sqlite3_int64{2'461'000} * 86'400'000;
    return SQLITE_OK;
  };
  sqlite3_vfs_register(&faulty, 0);
}

}  // namespace stress
