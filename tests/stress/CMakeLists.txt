# Programs that load the built extension, as any host does.
find_package(SQLite3 REQUIRED)

add_library(stress_client OBJECT)
almanac_sources(stress_client ${CMAKE_CURRENT_SOURCE_DIR}/client)
target_include_directories(stress_client PUBLIC .)
target_compile_definitions(stress_client PRIVATE ALMANAC_EXTENSION="$<TARGET_FILE:almanac>")
target_link_libraries(stress_client PUBLIC SQLite::SQLite3)

foreach(program faults threads)
  add_executable(${program})
  almanac_sources(${program} ${CMAKE_CURRENT_SOURCE_DIR}/${program})
  target_link_libraries(${program} PRIVATE stress_client GTest::gtest_main)
  add_dependencies(${program} almanac)
endforeach()


target_compile_definitions(faults PRIVATE SCENARIOS="${CMAKE_CURRENT_SOURCE_DIR}/scenarios")
add_test(NAME threads COMMAND threads)
add_test(NAME faults/loading COMMAND faults --gtest_filter=Loading.*:Manners.*)
file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.sql)
foreach(scenario ${scenarios})
  cmake_path(GET scenario STEM name)
  add_test(NAME faults/${name} COMMAND faults --gtest_filter=*/${name}_*)
  set_tests_properties(faults/${name} PROPERTIES FAIL_REGULAR_EXPRESSION " 0 tests")
endforeach()
