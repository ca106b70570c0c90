fm_library(node
  SOURCES
    daemon.c engagement.c folder.c host.c journal.c mailroom.c memo.c node.c store.c
  USES fm_algorithms fm_protocol fm_records)
