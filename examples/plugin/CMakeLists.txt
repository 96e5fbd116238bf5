cmake_minimum_required(VERSION 3.25)
project(domain_actor LANGUAGES CXX)

if(NOT TARGET starflow::plugin)
  find_package(starflow 0.1 REQUIRED)
endif()

add_library(domain_actor MODULE domain_actor.cpp)
target_link_libraries(domain_actor PRIVATE starflow::plugin)
set_target_properties(domain_actor PROPERTIES PREFIX "")

enable_testing()
add_executable(domain_actor_test domain_actor.cpp domain_actor_test.cpp)
target_link_libraries(domain_actor_test PRIVATE starflow::plugin)
add_test(NAME domain_actor COMMAND domain_actor_test)
