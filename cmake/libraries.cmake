# Sets `libraries` to what the algorithms link with, and finds SQLite's headers: the system's, or those that
# scripts/sources has put in ALMANAC_SOURCES.
if(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  set(libraries Threads::Threads)
endif()

if(NOT ALMANAC_SOURCES)
  find_path(SQLITE_INCLUDE_DIR sqlite3ext.h REQUIRED)
  find_package(date REQUIRED)
  find_package(FastFloat REQUIRED)
  find_package(tsl-robin-map REQUIRED)
  find_package(absl REQUIRED)
  find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
  find_path(MD_INCLUDE_DIR sha2.h REQUIRED)
  find_library(MD_LIBRARY NAMES libmd.a md REQUIRED)
  find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
  find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)
  add_library(almanac_headers INTERFACE IMPORTED)
  target_include_directories(almanac_headers INTERFACE ${XXHASH_INCLUDE_DIR} ${MD_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
  if(UTF8PROC_LIBRARY MATCHES "(^|/)libutf8proc[.]a$")
    target_compile_definitions(almanac_headers INTERFACE UTF8PROC_STATIC) # else Windows would look for a DLL
  endif()
  list(APPEND libraries date::date FastFloat::fast_float tsl::robin_map absl::time_zone almanac_headers ${MD_LIBRARY}
    ${UTF8PROC_LIBRARY})
  return()
endif()

set(SQLITE_INCLUDE_DIR ${ALMANAC_SOURCES}/include CACHE PATH "The folder of sqlite3ext.h")
file(GLOB cctz ${ALMANAC_SOURCES}/abseil/absl/time/internal/cctz/src/*.cc)
list(FILTER cctz EXCLUDE REGEX "_(test|benchmark|format).cc$")
set(libmd ${ALMANAC_SOURCES}/libmd)
add_library(almanac_libraries STATIC ${cctz} ${libmd}/src/md5.c ${libmd}/src/sha1.c ${libmd}/src/sha2.c
  ${ALMANAC_SOURCES}/utf8proc/utf8proc.c)
target_include_directories(almanac_libraries SYSTEM PRIVATE ${libmd}/src
  PUBLIC ${ALMANAC_SOURCES}/include ${ALMANAC_SOURCES}/abseil ${libmd}/include ${ALMANAC_SOURCES}/utf8proc)
target_compile_definitions(almanac_libraries PUBLIC UTF8PROC_STATIC)
target_compile_options(almanac_libraries PRIVATE -w)
list(APPEND libraries almanac_libraries)
