# What `cmake --install` installs. Its parts find each other by relative paths, so it can be moved.
include(CMakePackageConfigHelpers)

set(private_folder "${CMAKE_INSTALL_LIBDIR}/fedmeme")
install(TARGETS fedmeme)
install(TARGETS libfedmeme fm_plugin EXPORT fedmemeConfig
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

# CMake must not be left to change a run path at install time. It makes room for that with an empty
# entry, and so the program in the build folder would load libraries from wherever it is run.
set_target_properties(fedmeme libfedmeme PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
if(TARGET fedmeme-mpi)
  set_target_properties(fedmeme-mpi PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS fedmeme-mpi DESTINATION "${private_folder}")
endif()

# The target is built with both run paths, and its copy in `destination` keeps only the second.
function(fm_run_paths target destination built installed)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${built};${installed}")
  install(CODE "
    cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${destination}]] $<TARGET_FILE_NAME:${target}>
               OUTPUT_VARIABLE copy)
    file(RPATH_SET FILE \"\$ENV{DESTDIR}\${copy}\" NEW_RPATH [[${installed}]])")
endfunction()

# A private nng goes along, with its mbedTLS, into a folder where no other program looks. Any other
# stays where it is.
cmake_path(GET NNG_LIBRARY PARENT_PATH nng_folder)
cmake_path(IS_PREFIX FEDMEME_NNG_ROOT "${nng_folder}" NORMALIZE nng_is_private)
if(FEDMEME_NNG_ROOT AND nng_is_private)
  file(GLOB carried "${nng_folder}/libnng.so.*" "${nng_folder}/libmbed*.so.*")
  install(FILES ${carried} DESTINATION "${private_folder}")
  install(FILES packaging/copyright TYPE DOC)

  fm_run_paths(fedmeme "${CMAKE_INSTALL_BINDIR}" "${nng_folder}" "$ORIGIN/${bin_to_private}")
  fm_run_paths(libfedmeme "${CMAKE_INSTALL_LIBDIR}" "${nng_folder}" "$ORIGIN/fedmeme")
else()
  set_target_properties(fedmeme libfedmeme PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# The library and its headers, for find_package and for pkg-config.
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/fedmeme")
install(DIRECTORY include/fedmeme TYPE INCLUDE)
install(EXPORT fedmemeConfig NAMESPACE fedmeme:: DESTINATION "${package_folder}")
write_basic_package_version_file(fedmemeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/fedmemeConfigVersion.cmake" DESTINATION "${package_folder}")

set(pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pkgconfig_to_include "${pkgconfig}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/fedmeme.pc.in fedmeme.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/fedmeme.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The program writes its own man page. FEDMEME_MPI keeps a build under srun from counting as a rank.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "There will be no man page, for want of a CMAKE_CROSSCOMPILING_EMULATOR")
else()
  add_custom_command(
    OUTPUT fedmeme.1
    COMMAND "${CMAKE_COMMAND}" -E env FEDMEME_MPI=0 ${CMAKE_CROSSCOMPILING_EMULATOR}
            $<TARGET_FILE:fedmeme> manual > fedmeme.1
    DEPENDS fedmeme
    VERBATIM)
  add_custom_target(fm_man_page ALL DEPENDS fedmeme.1)
  install(FILES "${PROJECT_BINARY_DIR}/fedmeme.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()

set(share "${CMAKE_INSTALL_DATADIR}")
install(FILES packaging/completion/fedmeme.bash
        DESTINATION "${share}/bash-completion/completions" RENAME fedmeme)
install(FILES packaging/completion/fedmeme.zsh
        DESTINATION "${share}/zsh/site-functions" RENAME _fedmeme)
install(FILES packaging/completion/fedmeme.fish DESTINATION "${share}/fish/vendor_completions.d")

install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(DIRECTORY experiments DESTINATION "${share}/fedmeme" FILES_MATCHING
        PATTERN *.json PATTERN fedmeme_torch.py
        PATTERN benchmark EXCLUDE PATTERN __pycache__ EXCLUDE)

# systemd looks in lib/ on every system, whatever the folder for libraries is called.
foreach(daemon aggregator node shard)
  install(FILES packaging/fedmeme-${daemon}.service DESTINATION lib/systemd/system)
endforeach()
install(FILES packaging/fedmeme.sysusers DESTINATION lib/sysusers.d RENAME fedmeme.conf)
