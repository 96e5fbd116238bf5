find_package(prometheus-cpp CONFIG REQUIRED)
starflow_library(service PUBLIC starflow_graph starflow_hosts starflow_formats PRIVATE prometheus-cpp::core)
