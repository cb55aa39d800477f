# Defines almanac::static. The program brings its own SQLite.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(absl)
include(${CMAKE_CURRENT_LIST_DIR}/almanacTargets.cmake)
