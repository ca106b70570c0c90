fm_library(data
  SOURCES
    catalog.c classes.c columns.c csv.c csv_settings.c data.c decimal.c doubts.c fetch.c format.c
    gather.c glossary.c guess.c inspection.c layout.c lines.c locate.c partition.c picture.c
    ranking.c rows.c schema.c sentinels.c settings.c side_file.c sites.c split.c spread.c survey.c
    test_set.c weights.c

    arrays/idx.c arrays/idx_format.c arrays/npy_format.c arrays/npy_header.c arrays/npy_items.c
    arrays/npz.c arrays/npz_extras.c arrays/npz_format.c arrays/npz_write.c arrays/siblings.c

    downloads/cache.c downloads/download.c downloads/transfer.c downloads/unpack.c

    partitions/blocks.c partitions/deal.c partitions/deal_queries.c partitions/dirichlet.c
    partitions/few_classes.c partitions/groups.c partitions/rotated.c partitions/sample.c
    partitions/shards.c

    pictures/album.c pictures/cifar_format.c pictures/images.c pictures/jpeg.c
    pictures/picture_format.c pictures/png.c pictures/resize.c

    tables/casting.c tables/csv_format.c tables/heading.c tables/libsvm_format.c tables/matching.c
    tables/roles.c tables/traits.c tables/uses.c tables/variety.c
  USES fm_base
  PRIVATE PkgConfig::LIBZIP PkgConfig::UTF8PROC ZLIB::ZLIB)
target_include_directories(fm_data SYSTEM PRIVATE
  ${LIBPNG_INCLUDE_DIRS} ${LIBJPEG_INCLUDE_DIRS} ${LIBCURL_INCLUDE_DIRS} ${LIBARCHIVE_INCLUDE_DIRS})
