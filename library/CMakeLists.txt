# libfedmeme: the program's own objects, behind include/fedmeme/. All but FM_API is hidden.
add_library(fm_public OBJECT cells.c simulation.c trained.c)
target_link_libraries(fm_public PUBLIC fm_sim)
add_library(libfedmeme SHARED)
target_link_libraries(libfedmeme PRIVATE fm_public)

# SOVERSION rises only if a program that was built against an earlier release would break.
set_target_properties(libfedmeme PROPERTIES
  OUTPUT_NAME fedmeme VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# A sanitizer's symbols come from the program that loads the library.
if(NOT FEDMEME_SANITIZE)
  target_link_options(libfedmeme PRIVATE LINKER:--no-undefined)
endif()

# A plugin takes the headers alone, and finds the functions in whatever loads it.
add_library(fm_plugin INTERFACE)

# The names that find_package(fedmeme) gives.
set_target_properties(libfedmeme PROPERTIES EXPORT_NAME fedmeme)
set_target_properties(fm_plugin PROPERTIES EXPORT_NAME plugin)
add_library(fedmeme::fedmeme ALIAS libfedmeme)
add_library(fedmeme::plugin ALIAS fm_plugin)
