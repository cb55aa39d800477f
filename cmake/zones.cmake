# Writes carried_zones.cpp, which defines what src/zones/carried_zones.h declares, from the building machine's zones.
find_path(ALMANAC_ZONES Europe/Berlin PATHS /usr/share/zoneinfo ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/zoneinfo
  DOC "The folder of the time zones to carry" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)

function(almanac_write_zones output)
  set(version "")
  foreach(file ${ALMANAC_ZONES}/tzdata.zi ${ALMANAC_ZONES}/+VERSION)
    if(EXISTS ${file})
      file(STRINGS ${file} line LIMIT_COUNT 1)
      string(REPLACE "# version " "" version "${line}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    endif()
  endforeach()

  file(GLOB_RECURSE names RELATIVE ${ALMANAC_ZONES} ${ALMANAC_ZONES}/*)
  list(FILTER names INCLUDE REGEX "^[A-Z]")
  list(REMOVE_ITEM names Factory)
  string(REPEAT 00 39 empty_header)
  set(entries "")
  set(source ${output}.new)
  file(WRITE ${source} "#include \"zones/carried_zones.h\"\n\nnamespace almanac {\nnamespace {\n\n")
  foreach(name ${names})
    file(READ ${ALMANAC_ZONES}/${name} bytes HEX)
    # A file has its data twice, each time after "TZif" and a version. The first is for 32-bit readers, and is left out.
    string(SUBSTRING ${bytes} 0 10 magic)
    string(FIND ${bytes} ${magic} second REVERSE)
    if(NOT magic MATCHES ^545a6966 OR second EQUAL 0)
      continue()
    endif()
    string(SUBSTRING ${bytes} ${second} -1 bytes)
    string(MD5 digest ${bytes})
    if(NOT written_${digest}) # Many names share a zone.
      set(written_${digest} ON)
      string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${magic}${empty_header}${bytes})
      file(APPEND ${source} "constexpr char k${digest}[] = \"${bytes}\";\n")
    endif()
    string(APPEND entries "  {\"${name}\", {k${digest}, sizeof k${digest} - 1}},\n")
  endforeach()
  file(APPEND ${source} "\nconstexpr CarriedZone kZones[] = {\n${entries}};\n\n}\n\n"
    "std::span<const CarriedZone> carried_zones() { return kZones; }\n"
    "std::string_view carried_zones_version() { return \"${version}\"; }\n\n}\n")
  file(COPY_FILE ${source} ${output} ONLY_IF_DIFFERENT)
  file(REMOVE ${source})
endfunction()
