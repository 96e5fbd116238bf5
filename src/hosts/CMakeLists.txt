starflow_library(hosts PUBLIC starflow_gates starflow_net PRIVATE ${CMAKE_DL_LIBS})

# Python imports from a zip archive as from a folder, and an archive can be held in memory.
set(helper ${PROJECT_SOURCE_DIR}/python/starflow_actor.py)
set(archive ${CMAKE_CURRENT_BINARY_DIR}/python.zip)
if(${helper} IS_NEWER_THAN ${archive})
  execute_process(COMMAND ${CMAKE_COMMAND} -E tar cf ${archive} --format=zip starflow_actor.py
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python COMMAND_ERROR_IS_FATAL ANY)
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${helper})
starflow_embed(starflow_hosts hosts/python_helper.hpp starflow::python_archive ${archive})
