find_package(tomlplusplus REQUIRED)
starflow_library(app
  PUBLIC starflow_service
  PRIVATE starflow_upgrade starflow_actors starflow_recipes starflow_schema starflow_sqlite starflow_rabbitmq
          starflow_couchdb tomlplusplus::tomlplusplus)
