fm_library(aggregator
  SOURCES
    accord.c aggregator.c applicant.c backlog.c daemon.c judging.c laggards.c ledger.c monitor.c
    muster.c pace.c queue.c reception.c
    registry.c resume.c roll_call.c roster.c rounds.c run.c server.c switchboard.c tasks.c vigil.c
  USES fm_algorithms fm_protocol fm_records)
