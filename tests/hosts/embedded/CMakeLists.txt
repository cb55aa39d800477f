# A program that has SQLite and almanac compiled in.
cmake_minimum_required(VERSION 3.22)
project(embedded C CXX)

if(ALMANAC_URL)
  include(FetchContent)
  FetchContent_Declare(almanac GIT_REPOSITORY ${ALMANAC_URL} GIT_TAG main)
  FetchContent_MakeAvailable(almanac)
else()
  find_package(almanac 0.1 REQUIRED)
endif()

add_executable(embedded main.c)
target_link_libraries(embedded PRIVATE almanac::static libsqlite3.a)
