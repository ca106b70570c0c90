add_compile_definitions(_GNU_SOURCE)
include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")

add_compile_options(
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wcast-qual
  -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wimplicit-fallthrough

  # A multiplication and an addition fuse only where the code says so, which keeps a merge's bits
  # the same in every kernel set. The other two change no result, and let plain loops vectorise.
  -ffp-contract=off -fno-math-errno -fno-trapping-math

  # The program and libfedmeme share their objects. This keeps them as fast as a program's own.
  -fno-semantic-interposition

  # Assertions name files from the project's root.
  "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

if(FEDMEME_WERROR)
  add_compile_options(-Werror)
endif()

if(FEDMEME_SANITIZE)
  add_compile_definitions(FM_SANITIZED)
  add_compile_options(-fsanitize=${FEDMEME_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FEDMEME_SANITIZE})
endif()
