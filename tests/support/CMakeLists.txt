find_package(OpenSSL REQUIRED)
starflow_library(test_support PUBLIC starflow_ports PRIVATE OpenSSL::SSL)
target_include_directories(starflow_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
