fm_library(protocol
  SOURCES
    message.c transport.c
  USES fm_base
  PRIVATE nng)
