find_package(OpenSSL REQUIRED)
starflow_test(rabbitmq starflow_rabbitmq OpenSSL::SSL PkgConfig::RABBITMQ)
