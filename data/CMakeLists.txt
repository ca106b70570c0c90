fm_library(data
  SOURCES
    blocks.c classes.c columns.c csv.c data.c deal.c decimal.c dirichlet.c format.c gather.c
    csv_format.c csv_settings.c glossary.c heading.c libsvm_format.c lines.c roles.c casting.c matching.c rotated.c
    groups.c idx.c idx_format.c locate.c npy_header.c npy_items.c npz.c npz_format.c npz_write.c
    partition.c probe.c rows.c sample.c schema.c settings.c shards.c split.c survey.c
    deal_queries.c ranking.c side_file.c weights.c

    album.c cifar_format.c layout.c npy_format.c picture.c picture_format.c picture_jpeg.c
    picture_png.c picture_resize.c siblings.c

    cache.c catalog.c download.c fetch.c late_library.c transfer.c unpack.c

    few_classes.c guess.c inspection.c spread.c traits.c uses.c
  USES fm_base
  PRIVATE PkgConfig::LIBZIP PkgConfig::UTF8PROC ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(fm_data SYSTEM PRIVATE
  ${LIBPNG_INCLUDE_DIRS} ${LIBJPEG_INCLUDE_DIRS} ${LIBCURL_INCLUDE_DIRS} ${LIBARCHIVE_INCLUDE_DIRS})
