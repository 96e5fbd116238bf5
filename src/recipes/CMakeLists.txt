# The built-in recipes go into the program, each as a name and its text.
file(GLOB recipe_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recipes/*.toml)
set(entries "")
foreach(file IN LISTS recipe_files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"recipe(${text})recipe\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipe_files})
configure_file(built_in.cpp.in built_in.cpp @ONLY)

starflow_library(recipes PUBLIC starflow_hosts)
target_sources(starflow_recipes PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)
