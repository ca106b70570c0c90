# fm_library(NAME SOURCES file... [EMBED file...] [USES target...] [PRIVATE target...])
#
# The static library fm_NAME.
function(fm_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;EMBED;USES;PRIVATE")
  add_library(fm_${name} STATIC ${arg_SOURCES})
  target_link_libraries(fm_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  fm_embed(fm_${name} ${arg_EMBED})
endfunction()

# fm_embed(TARGET file...)
#
# A file "stem.ext" becomes the target's string fm_embedded_stem.
function(fm_embed target)
  foreach(file IN LISTS ARGN)
    get_filename_component(stem "${file}" NAME_WE)
    set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded_${stem}.c")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${CMAKE_CURRENT_SOURCE_DIR}/${file}" "-DOUTPUT=${output}"
              -DSYMBOL=fm_embedded_${stem} -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
      DEPENDS "${file}" "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
  endforeach()
endfunction()

# fm_kernel_set(SET [ELEMENTS_ONLY] [OPTIONS flag...])
#
# The objects fm_set_SET: models/kernels/vector/, compiled with flags that no other file gets.
function(fm_kernel_set set)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ELEMENTS_ONLY" "" "OPTIONS")
  set(sources elements.c pooling.c)
  if(NOT arg_ELEMENTS_ONLY)
    list(APPEND sources direct.c direct_weights.c multiply.c products.c sparse.c stage.c tiles.c
                        winograd.c)
  endif()
  list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/models/kernels/vector/")

  add_library(fm_set_${set} OBJECT ${sources})
  target_compile_definitions(fm_set_${set} PRIVATE FM_SET=${set})
  target_compile_options(fm_set_${set} PRIVATE ${arg_OPTIONS})
endfunction()
