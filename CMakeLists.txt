cmake_minimum_required(VERSION 3.21)

file(STRINGS include/fedmeme/version.h version REGEX "define FM_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(fedmeme VERSION ${version} LANGUAGES C)

option(FEDMEME_TESTS "Build the tests" OFF)
option(FEDMEME_WERROR "Make warnings errors" OFF)
option(FEDMEME_MPI "Build the module for mpirun, if there is an MPI" ON)
set(FEDMEME_SANITIZE "" CACHE STRING "The value for -fsanitize")
set(FEDMEME_NNG_ROOT "${PROJECT_SOURCE_DIR}/build/nng" CACHE PATH
    "A prefix whose nng is preferred to the system's")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# From the installed program to the folder of its own libraries.
include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_private
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/fedmeme")

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

# One target a folder, each after those that it may use.
foreach(folder base data models algorithms protocol records node aggregator peer sim cli library)
  add_subdirectory(${folder})
endforeach()

include(cmake/Install.cmake)
include(cmake/Package.cmake)
add_subdirectory(experiments/benchmark)

if(FEDMEME_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
