fm_library(protocol
  SOURCES
    authority.c connections.c courier.c dial.c gauges.c http.c link.c listen.c message.c messenger.c
    name.c pem.c pieces.c port.c refusals.c revocations.c runtime.c sign.c tls.c uploads.c url.c
    vault.c wire.c
  USES fm_base
  PRIVATE nng OpenSSL::Crypto)
