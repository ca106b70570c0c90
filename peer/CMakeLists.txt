fm_library(peer
  SOURCES
    card.c circle.c daemon.c greeting.c list.c opening.c
  USES fm_aggregator fm_node)
