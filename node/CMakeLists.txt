fm_library(node
  SOURCES
    inner_shards.c daemon.c engagement.c folder.c holding.c host.c journal.c mail.c mailroom.c memo.c
    node.c store.c

    office/boxes.c office/contacts.c office/counter.c office/directory.c office/links.c
    office/office.c office/outbox.c office/post.c
  USES fm_algorithms fm_protocol fm_records)
