find_package(prometheus-cpp CONFIG REQUIRED)
starflow_library(service PUBLIC starflow_pipeline starflow_runtime PRIVATE prometheus-cpp::core)
