# Always compiled, so that the targets keep up with the code; a program only with clang's libFuzzer.
option(ALMANAC_FUZZ "Link the fuzzer" OFF)

add_library(fuzz_targets OBJECT)
almanac_sources(fuzz_targets ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_targets PRIVATE almanac_core stress_client)

if(ALMANAC_FUZZ)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets almanac_core stress_client)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz almanac)
endif()
