find_package(prometheus-cpp CONFIG REQUIRED)
starflow_library(service PUBLIC starflow_graph starflow_hosts starflow_imports PRIVATE prometheus-cpp::core)
