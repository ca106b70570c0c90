# cpack runs this between installing and packing. It brings the files in line with Debian's policy,
# and sets those fields of the package that depend on them.
set(root "${CPACK_TEMPORARY_DIRECTORY}")
set(share "${root}/usr/share")
set(libraries "${root}/usr/${CPACK_FEDMEME_LIBDIR}")
set(mpi_module "${libraries}/fedmeme/fedmeme-mpi.so")

function(run)
  execute_process(COMMAND ${ARGV} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# The versions are those that protocol/runtime.c lets a daemon use.
function(require_sound_nng)
  file(GLOB nng RELATIVE "${libraries}/fedmeme" "${libraries}/fedmeme/libnng.so.*.*.*")
  if(NOT nng MATCHES "^libnng\\.so\\.1\\.(10\\.[1-9][0-9]*|11\\.[0-9]+)$")
    if(NOT nng)
      set(nng none)
    endif()
    message(FATAL_ERROR "A package must carry its own nng, from 1.10.1 to 1.11, and this build has "
                        "${nng}. Remove build/nng and run scripts/package, which gets one.")
  endif()
endfunction()

# Whoever makes the package answers for it, under the variables that Debian's own tools read.
function(name_maintainer)
  set(name "The fedmeme authors")
  set(address "nobody@fedmeme.invalid")
  if(DEFINED ENV{DEBFULLNAME})
    set(name "$ENV{DEBFULLNAME}")
  endif()
  if(DEFINED ENV{DEBEMAIL})
    set(address "$ENV{DEBEMAIL}")
  endif()
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER "${name} <${address}>" PARENT_SCOPE)
endfunction()

function(arrange_documents)
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE "${share}/doc/fedmeme/changelog"
       "fedmeme (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
       "  * Release ${CPACK_PACKAGE_VERSION}.\n\n"
       " -- ${CPACK_DEBIAN_PACKAGE_MAINTAINER}  ${date}\n")
  run(gzip -9n "${share}/doc/fedmeme/changelog" "${share}/man/man1/fedmeme.1")

  # The file `copyright` has its text.
  file(REMOVE "${share}/doc/fedmeme/LICENSE")
  file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/lintian-overrides"
                 "${share}/lintian/overrides/fedmeme" COPYONLY NO_SOURCE_PERMISSIONS)
endfunction()

# Adds the packages that the files are linked to. cpack's own way would put all under Depends.
function(add_linked field)
  # dpkg-shlibdeps wants to be in a source package, and knows the package's own files by DEBIAN.
  set(source "${CPACK_TOPLEVEL_DIRECTORY}/source")
  file(WRITE "${source}/debian/control" "")
  file(MAKE_DIRECTORY "${root}/DEBIAN")
  execute_process(
    COMMAND dpkg-shlibdeps -O --warnings=0 ${ARGN}
    WORKING_DIRECTORY "${source}"
    OUTPUT_VARIABLE packages OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE_RECURSE "${root}/DEBIAN")

  string(REPLACE "shlibs:Depends=" "" packages "${packages}")
  string(JOIN ", " packages ${packages} ${CPACK_DEBIAN_PACKAGE_${field}})
  set(CPACK_DEBIAN_PACKAGE_${field} "${packages}" PARENT_SCOPE)
endfunction()

require_sound_nng()
name_maintainer()
arrange_documents()

file(GLOB carried "${libraries}/fedmeme/lib*.so.*.*.*")
run(strip --strip-unneeded --remove-section=.comment ${carried})
add_linked(DEPENDS "${root}/usr/bin/fedmeme" "${libraries}/libfedmeme.so" ${carried})

if(EXISTS "${mpi_module}")
  # Debian has its MPI where the loader looks anyway.
  file(RPATH_REMOVE FILE "${mpi_module}")
  add_linked(SUGGESTS -xlibc6 "${mpi_module}")
  string(REGEX REPLACE "libopenmpi[^,]*" "\\0, openmpi-bin" CPACK_DEBIAN_PACKAGE_SUGGESTS
         "${CPACK_DEBIAN_PACKAGE_SUGGESTS}")
endif()
