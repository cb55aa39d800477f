# Writes NOTICES: the binaries hold code of other libraries, so they travel with those libraries' notices.

# Appends to `notices` the text for the library that has `header`. Systems keep it in different places, under the names
# that follow; failing those, most libraries state their terms in the comment that opens the header.
function(almanac_notice library licence header)
  find_path(include_folder ${header} NO_CACHE REQUIRED)
  file(REAL_PATH ${include_folder}/${header} header)
  string(REGEX REPLACE "/include/.*" "" prefix ${header})
  set(found "")
  foreach(package ${ARGN})
    file(GLOB files ${prefix}/share/doc/${package}/copyright ${prefix}/share/doc/${package}/LICEN[CS]E*
      ${prefix}/share/licenses/${package}/*)
    list(APPEND found ${files})
  endforeach()
  if(NOT found AND prefix MATCHES /Cellar/) # Homebrew gives each library a prefix of its own.
    file(GLOB found ${prefix}/LICEN[CS]E* ${prefix}/COPYING*)
  endif()

  set(text "")
  foreach(file ${found})
    file(READ ${file} part)
    string(APPEND text "${part}")
  endforeach()
  if(NOT found)
    file(READ ${header} start LIMIT 6000)
    string(REGEX MATCH "[^\n]*(Copyright|public domain|Public domain)([^\n]|\n[ /][*/])*" text "${start}")
  endif()
  if(text STREQUAL "")
    message(WARNING "This system has no copy of ${library}'s licence, so NOTICES only names it. Add the text before "
      "you pass the binaries on.")
  endif()
  set(notices "${notices}======== ${library} (${licence})\n\n${text}\n\n" PARENT_SCOPE)
endfunction()

set(notices "")
almanac_notice(Abseil Apache-2.0 absl/time/time.h libabsl-dev abseil-cpp abseil)
almanac_notice("Howard Hinnant's date" MIT date/date.h libhowardhinnant-date-dev date chrono-date)
almanac_notice(fast_float "Apache-2.0 or MIT" fast_float/fast_float.h libfast-float-dev fast_float fast_float-devel)
almanac_notice(robin-map MIT tsl/robin_map.h robin-map-dev robin-map robin-map-devel)
almanac_notice(xxHash BSD-2-Clause xxhash.h libxxhash-dev xxhash xxhash-libs)
almanac_notice(libmd "BSD-3-Clause and public domain" sha2.h libmd-dev libmd)
almanac_notice(utf8proc "MIT and Unicode" utf8proc.h libutf8proc-dev utf8proc libutf8proc)
string(APPEND notices "======== The IANA time zone database (public domain)\n\n")
file(WRITE ${PROJECT_BINARY_DIR}/NOTICES "${notices}")
