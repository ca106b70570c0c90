fm_test(simulation THREADED USES fm_public)
fm_test(trained USES fm_public)
fm_test(vetting)

# It builds the examples as a user would, but with this build's compiler and sanitizers.
if(FEDMEME_SANITIZE)
  set(sanitize -fsanitize=${FEDMEME_SANITIZE})
endif()
fm_test(installed USES fm_test_fleet)
add_dependencies(library_installed_test libfedmeme)
target_compile_definitions(library_installed_test PRIVATE
  FM_TEST_BUILD="${PROJECT_BINARY_DIR}"
  FM_TEST_CMAKE="${CMAKE_COMMAND}"
  FM_TEST_PKG_CONFIG="${PKG_CONFIG_EXECUTABLE}"
  FM_TEST_LIBDIR="${CMAKE_INSTALL_LIBDIR}"
  FM_TEST_CC="${CMAKE_C_COMPILER}"
  FM_TEST_SANITIZE="${sanitize}")
