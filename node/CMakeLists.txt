fm_library(node
  SOURCES
    host.c node.c store.c
  USES fm_algorithms fm_protocol fm_records)
