find_package(OpenSSL REQUIRED COMPONENTS SSL)
add_library(fm_test_line STATIC line.c)
target_link_libraries(fm_test_line PUBLIC fm_test_support nng OpenSSL::SSL)

fm_test(message)
fm_test(revocations)
foreach(name address drops http limits tls transport)
  fm_test(${name} THREADED USES fm_test_line)
endforeach()
