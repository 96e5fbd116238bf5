find_package(OpenSSL REQUIRED)
starflow_library(model PRIVATE OpenSSL::Crypto)
