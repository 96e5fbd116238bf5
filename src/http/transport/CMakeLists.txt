starflow_library(http_transport PUBLIC starflow_model PRIVATE starflow_ports)
if(STARFLOW_SANITIZE STREQUAL thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Asio uses fences, which ThreadSanitizer does not model.
  target_compile_options(starflow_http_transport PRIVATE -Wno-tsan)
endif()
