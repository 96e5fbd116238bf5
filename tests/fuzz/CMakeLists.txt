# Other builds compile it too, so that it stays in step with the code.
if(STARFLOW_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_inputs inputs.cpp)
  target_link_options(fuzz_inputs PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_inputs OBJECT inputs.cpp)
endif()
target_link_libraries(fuzz_inputs PRIVATE starflow_imports starflow_search)
