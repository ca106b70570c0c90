fm_library(aggregator
  SOURCES
    aggregator.c backlog.c ledger.c pace.c queue.c server.c switchboard.c
  USES fm_algorithms fm_protocol fm_records)
