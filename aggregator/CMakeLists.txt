fm_library(aggregator
  SOURCES
    aggregator.c agreement.c applicant.c backlog.c best.c daemon.c judging.c laggards.c ledger.c
    lineup.c monitor.c pace.c queue.c reception.c registry.c resume.c roll_call.c roster.c rounds.c
    run.c server.c switchboard.c tasks.c
  USES fm_algorithms fm_protocol fm_records)
