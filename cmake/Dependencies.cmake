find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
set(least_sqlite 3.35)
find_package(SQLite3 ${least_sqlite} REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.11)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip>=1.6)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

# Only for their headers: each of these is loaded when it is first needed.
pkg_check_modules(LIBPNG REQUIRED libpng>=1.6.32)
pkg_check_modules(LIBJPEG REQUIRED libjpeg)
pkg_check_modules(LIBCURL REQUIRED libcurl>=7.61)
pkg_check_modules(LIBARCHIVE REQUIRED libarchive>=3.3)

# Only for its header: the library is loaded at run time, by the kernel set that uses it.
pkg_check_modules(OPENBLAS REQUIRED openblas)

if(FEDMEME_MPI)
  find_package(MPI 3.0 COMPONENTS C)
endif()

# Not by its CMake package, which wants mbedTLS's to be there too.
find_path(NNG_INCLUDE_DIR nng/nng.h HINTS "${FEDMEME_NNG_ROOT}/include" REQUIRED)
find_library(NNG_LIBRARY nng HINTS "${FEDMEME_NNG_ROOT}/lib" REQUIRED)
add_library(nng UNKNOWN IMPORTED)
set_target_properties(nng PROPERTIES
  IMPORTED_LOCATION "${NNG_LIBRARY}"
  INTERFACE_INCLUDE_DIRECTORIES "${NNG_INCLUDE_DIR}")
