find_package(ZLIB REQUIRED)
starflow_library(http_transport PUBLIC starflow_model PRIVATE starflow_ports ZLIB::ZLIB)
# Beast 1.81 wrongly asserts on a last chunk that arrives a byte at a time.
target_compile_definitions(starflow_http_transport PRIVATE BOOST_DISABLE_ASSERTS)
if(STARFLOW_SANITIZE STREQUAL thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Asio uses fences, which ThreadSanitizer does not model.
  target_compile_options(starflow_http_transport PRIVATE -Wno-tsan)
endif()
