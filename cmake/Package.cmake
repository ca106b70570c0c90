# The Debian package, which scripts/package makes with cpack. It holds what `cmake --install`
# installs, as packaging/debian/Finish.cmake leaves it.
set(debian "${PROJECT_SOURCE_DIR}/packaging/debian")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${debian}/Finish.cmake")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_FEDMEME_LIBDIR "${CMAKE_INSTALL_LIBDIR}")

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "simulator and daemons for federated learning")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
fedmeme trains one model on the data of many nodes without pooling the data.
An experiment runs as a simulation on one machine, or on real hosts under
mutual TLS, and is recorded in an SQLite file.

This package has the program, the C library with its headers, and systemd
units for the daemons. It enables and starts none of them.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND "${debian}/")

# For packages that are built against the library.
get_target_property(soversion libfedmeme SOVERSION)
file(CONFIGURE OUTPUT shlibs CONTENT "libfedmeme ${soversion} fedmeme (>= ${PROJECT_VERSION})\n")
list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_BINARY_DIR}/shlibs")

# The records' SQL needs a later SQLite than its functions show.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-0 (>= ${least_sqlite})")

# What is opened with dlopen, and so is hidden from dpkg-shlibdeps. Only x86-64 has kernels that do
# without OpenBLAS.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libarchive13, libcurl4, libjpeg62-turbo | libjpeg-turbo8, libpng16-16")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libopenblas0-pthread")
else()
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libopenblas0-pthread")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS dataset-fashion-mnist)

include(CPack)
