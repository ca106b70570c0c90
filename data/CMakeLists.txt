fm_library(data
  SOURCES
    blocks.c data.c deal.c dirichlet.c idx.c locate.c partition.c sample.c schema.c settings.c
    shards.c
  USES fm_base
  PRIVATE ZLIB::ZLIB)
