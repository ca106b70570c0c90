fm_library(node
  SOURCES
    daemon.c engagement.c folder.c holding.c host.c journal.c mailroom.c memo.c node.c store.c
    annex.c mail.c
    office/boxes.c office/contacts.c office/counter.c office/directory.c office/errands.c
    office/links.c office/office.c office/outbox.c
  USES fm_algorithms fm_protocol fm_records)
