fm_library(data
  SOURCES
    blocks.c classes.c columns.c csv.c data.c deal.c decimal.c dirichlet.c format.c gather.c
    groups.c idx.c idx_format.c locate.c npy_header.c npy_items.c npz.c npz_format.c npz_write.c
    partition.c rows.c sample.c schema.c settings.c shards.c split.c survey.c
  USES fm_base
  PRIVATE PkgConfig::LIBZIP ZLIB::ZLIB)
