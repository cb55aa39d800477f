# For Linux and macOS, with the Clang, libc++ and C libraries of zig. ZIG_TARGET is as in `zig cc -target`.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${ZIG_TARGET})
if(ZIG_TARGET MATCHES macos)
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_INSTALL_NAME_TOOL false) # CMake asks for it, but only installing would use it.
else()
  set(CMAKE_SYSTEM_NAME Linux)
endif()

foreach(language C CXX)
  string(REPLACE CXX c++ driver ${language})
  string(REPLACE C cc driver ${driver})
  set(CMAKE_${language}_COMPILER ${ZIG} ${driver} -target ${ZIG_TARGET})
  # Unlike Clang, zig adds debugging data unasked, and checks for undefined behaviour where it does not optimise.
  set(CMAKE_${language}_FLAGS_INIT "-g0 -fno-sanitize=undefined")
  set(CMAKE_${language}_ARCHIVE_CREATE "${ZIG} ar qcs <TARGET> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_FINISH "")
endforeach()
# The flags of the link choose how zig builds libc++.
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-O2 -s")
endforeach()
