find_package(tomlplusplus REQUIRED)
starflow_library(app
  PUBLIC starflow_service
  PRIVATE starflow_actors starflow_input starflow_process starflow_schema starflow_sqlite starflow_rabbitmq
          starflow_couchdb tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})
