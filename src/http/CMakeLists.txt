add_subdirectory(transport)
starflow_library(http PUBLIC starflow_service starflow_http_transport PRIVATE starflow_input)
target_compile_definitions(starflow_http PRIVATE STARFLOW_VERSION="${PROJECT_VERSION}")
