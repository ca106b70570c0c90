# Writes fm_build to OUTPUT, and leaves the file alone if nothing has changed.
set(commit "")
if(EXISTS "${SOURCE}/.git")
  execute_process(
    COMMAND git describe --always --dirty
    WORKING_DIRECTORY "${SOURCE}"
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit STREQUAL "")
  string(APPEND commit ", ")
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "const char fm_build[] = \"${VERSION} (${commit}${TOOLS})\";\n")
