# Links SQLite and almanac into the WebAssembly module behind playground/library. scripts/wasm runs this build.
set(library ${PROJECT_SOURCE_DIR}/playground/library)

add_library(sqlite STATIC ${SQLITE_INCLUDE_DIR}/sqlite3.c ${ALMANAC_SOURCES}/series/series.c)
target_include_directories(sqlite PUBLIC ${SQLITE_INCLUDE_DIR})
target_compile_options(sqlite PRIVATE -O2 -w)
target_compile_definitions(sqlite PRIVATE NDEBUG SQLITE_CORE SQLITE_THREADSAFE=0 SQLITE_TEMP_STORE=3
  SQLITE_ENABLE_COLUMN_METADATA SQLITE_ENABLE_MATH_FUNCTIONS SQLITE_ENABLE_FTS5
  SQLITE_ENABLE_RTREE)

file(STRINGS ${library}/runtime.d.ts exports REGEX "^ *_sqlite3_")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library}/runtime.d.ts)
string(REGEX MATCHALL "_sqlite3_[a-z0-9_]+" exports "${exports}")
list(JOIN exports , exports)

add_executable(almanac_wasm ${library}/connection.c)
target_link_libraries(almanac_wasm PRIVATE almanac_static sqlite)
set_target_properties(almanac_wasm PROPERTIES OUTPUT_NAME almanac SUFFIX .cjs LINKER_LANGUAGE CXX)
set_target_properties(almanac_wasm almanac_static almanac_core almanac_libraries sqlite
  PROPERTIES POSITION_INDEPENDENT_CODE OFF)
# Above -O1 the link needs a newer wasm-opt than conda-forge's Emscripten has. Node offers all that the code for
# browsers uses. The stack comes first, so that an overflow traps and does not run into the data.
target_link_options(almanac_wasm PRIVATE -O1 --no-entry -sASSERTIONS=0 -sMODULARIZE -sENVIRONMENT=web
  -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -Wl,--stack-first -sINCOMING_MODULE_JS_API=wasmBinary
  -sEXPORTED_FUNCTIONS=${exports} -sEXPORTED_RUNTIME_METHODS=HEAPU8,HEAP32,UTF8ToString)
