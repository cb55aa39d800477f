cmake_minimum_required(VERSION 3.22)
project(almanac VERSION 0.3.0 LANGUAGES C CXX
  DESCRIPTION "Time series reports, temporal joins, derived series and durable keys for SQLite")

option(ALMANAC_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ALMANAC_STATIC "Build the static library, for programs that compile SQLite in" ON)
option(ALMANAC_WERROR "Treat compiler warnings as errors" OFF)
option(ALMANAC_UNITY "Compile each folder as one unit, which is several times faster" ON)
set(ALMANAC_SOURCES "" CACHE PATH "The folder that scripts/sources fills, in place of the system's libraries")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/libraries.cmake)
include(cmake/zones.cmake)

# Adds the .cpp files of `root` and its folders to `target`, one compilation unit per folder.
function(almanac_sources target root)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/ext/packages/")
  target_sources(${target} PRIVATE ${sources})
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    # The macros of windows.h would spill into the rest of the unit.
    if(NOT (WIN32 AND source MATCHES "/machine.cpp$"))
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ALMANAC_UNITY} UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers -ffp-contract=off $<$<BOOL:${ALMANAC_WERROR}>:-Werror>)
  # GCC 12 sees faults in "literal" + string that are not there, and takes the files of a unity build for headers.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-stringop-overflow;-Wno-stringop-overread;-Wno-array-bounds;-Wno-subobject-linkage>")
  # memory_limit needs the size of each block that is freed. GCC passes it anyway.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang,AppleClang>:-fsized-deallocation>)
  # By default GCC stops inlining, even the smallest functions, once a unit has grown by 40%.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=300>)
  # Much of a build's time would go on reading these again and again. clang-tidy, on a Debug build, cannot read GCC's.
  if(NOT CMAKE_BUILD_TYPE STREQUAL Debug AND root MATCHES "/(src|ext)$")
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <cmath> <deque> <functional> <map> <memory> <mutex>
      <optional> <ranges> <set> <span> <sstream> <string> <variant> <vector>)
    # For ccache.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
  endif()
  # The kernels are in src. Elsewhere -O3 only makes the build slower.
  if(NOT root MATCHES "/src$")
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
  endif()
  # An unoptimised unit has more sections than a plain object file of Windows can hold.
  target_compile_options(${target} PRIVATE $<$<AND:$<PLATFORM_ID:Windows>,$<CXX_COMPILER_ID:GNU>>:-Wa,-mbig-obj>)
endfunction()

add_library(almanac_core OBJECT)
almanac_sources(almanac_core ${PROJECT_SOURCE_DIR}/src)
target_include_directories(almanac_core PUBLIC src)
target_link_libraries(almanac_core PUBLIC ${libraries})
almanac_write_zones(${PROJECT_BINARY_DIR}/carried_zones.cpp)
target_sources(almanac_core PRIVATE ${PROJECT_BINARY_DIR}/carried_zones.cpp)

# Makes `target` the whole extension: the binding to SQLite, and the algorithms.
function(almanac_extension target)
  almanac_sources(${target} ${PROJECT_SOURCE_DIR}/ext)
  target_include_directories(${target} PRIVATE ext ${SQLITE_INCLUDE_DIR})
  target_compile_definitions(${target} PRIVATE ALMANAC_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:almanac_core>)
endfunction()

# memory_limit counts the extension's allocations: see ext/engine/runtime/memory_budget.h.
if(NOT (APPLE OR WIN32 OR EMSCRIPTEN OR ALMANAC_SOURCES))
  set(counted_allocations LINKER:--wrap=_Znwm,--wrap=_ZdlPvm)
endif()

# SQLite opens extensions with RTLD_GLOBAL, so any other exported name could displace one of the host's.
# It is never unloaded, as connections share its callbacks and its time zones.
if(NOT EMSCRIPTEN)
  if(APPLE)
    add_library(almanac SHARED)
  else()
    add_library(almanac MODULE)
  endif()
  almanac_extension(almanac)
  set_target_properties(almanac PROPERTIES PREFIX "")
  target_link_options(almanac PRIVATE ${counted_allocations})
  if(NOT counted_allocations)
    target_compile_definitions(almanac PRIVATE ALMANAC_OWN_OPERATOR_NEW)
  endif()
  if(APPLE)
    if(ZIG)
      set_target_properties(almanac PROPERTIES CXX_LINKER_LAUNCHER ${PROJECT_SOURCE_DIR}/scripts/link-macos)
    else()
      target_link_options(almanac PRIVATE LINKER:-exported_symbol,_sqlite3_almanac_init)
    endif()
  elseif(WIN32)
    target_link_options(almanac PRIVATE -static)
  else()
    if(NOT ALMANAC_SOURCES)
      set_target_properties(almanac PROPERTIES INSTALL_RPATH $ORIGIN)
    endif()
    target_link_options(almanac PRIVATE LINKER:-z,nodelete LINKER:--version-script,${PROJECT_SOURCE_DIR}/cmake/exports.map
      $<$<NOT:$<CONFIG:Instrumented>>:LINKER:--no-undefined>)
  endif()
endif()

# SQLITE_CORE makes the same sources call SQLite directly, which works even where extension loading is compiled out.
if(ALMANAC_STATIC)
  add_library(almanac_static STATIC)
  add_library(almanac::static ALIAS almanac_static)
  almanac_extension(almanac_static)
  target_compile_definitions(almanac_static PRIVATE SQLITE_CORE $<$<BOOL:${EMSCRIPTEN}>:ALMANAC_OWN_OPERATOR_NEW>)
  target_include_directories(almanac_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/ext/packages/c>)
  target_link_libraries(almanac_static PRIVATE $<INSTALL_INTERFACE:absl::time_zone> $<INSTALL_INTERFACE:md>
    $<INSTALL_INTERFACE:utf8proc> $<INSTALL_INTERFACE:Threads::Threads>)
  target_link_options(almanac_static INTERFACE ${counted_allocations})
  set_target_properties(almanac_static PROPERTIES OUTPUT_NAME almanac EXPORT_NAME static)
endif()

if(EMSCRIPTEN AND PROJECT_IS_TOP_LEVEL)
  include(cmake/wasm.cmake)
endif()

if(NOT PROJECT_IS_TOP_LEVEL AND TARGET almanac)
  set_target_properties(almanac PROPERTIES EXCLUDE_FROM_ALL ${ALMANAC_STATIC})
elseif(NOT ALMANAC_SOURCES)
  include(cmake/packages.cmake)
endif()

if(ALMANAC_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_executable(unit_tests)
  almanac_sources(unit_tests ${PROJECT_SOURCE_DIR}/tests/unit)
  target_link_libraries(unit_tests PRIVATE almanac_core GTest::gtest_main)
  add_test(NAME unit COMMAND unit_tests)
  # These put their own operator new under the extension, which one with its own would not use.
  if(counted_allocations)
    add_subdirectory(tests/stress)
    add_subdirectory(tests/fuzz)
  endif()
endif()
