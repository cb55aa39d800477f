# Read by CPack once for each kind of package.
if(CPACK_GENERATOR STREQUAL DEB)
  set(CPACK_COMPONENTS_ALL library development)
else()
  set(CPACK_COMPONENTS_ALL bundle)
endif()
