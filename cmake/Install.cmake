# What `cmake --install` installs. Its parts find each other by relative paths, so it can be moved.
install(TARGETS fedmeme libfedmeme)
if(TARGET fedmeme-mpi)
  install(TARGETS fedmeme-mpi DESTINATION "${CMAKE_INSTALL_LIBDIR}/fedmeme")
endif()
install(DIRECTORY include/fedmeme TYPE INCLUDE)

set(pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pkgconfig_to_include "${pkgconfig}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(packaging/fedmeme.pc.in fedmeme.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/fedmeme.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# A private nng goes along, with its mbedTLS, into a folder where no other program looks. Any other
# stays where it is.
cmake_path(GET NNG_LIBRARY PARENT_PATH nng_folder)
cmake_path(IS_PREFIX FEDMEME_NNG_ROOT "${nng_folder}" NORMALIZE nng_is_private)
if(FEDMEME_NNG_ROOT AND nng_is_private)
  file(GLOB carried "${nng_folder}/libnng.so.*" "${nng_folder}/libmbed*.so.*")
  install(FILES ${carried} DESTINATION "${CMAKE_INSTALL_LIBDIR}/fedmeme")

  set_target_properties(fedmeme PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_private}")
  set_target_properties(libfedmeme PROPERTIES INSTALL_RPATH "$ORIGIN/fedmeme")
else()
  set_target_properties(fedmeme libfedmeme PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
