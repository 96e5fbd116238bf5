find_package(spdlog REQUIRED)
starflow_library(ports PUBLIC starflow_model PRIVATE spdlog::spdlog)
