find_package(SQLite3 REQUIRED)
starflow_test(ports starflow_test_support starflow_sqlite SQLite::SQLite3)
target_link_libraries(test_ports PRIVATE starflow_rabbitmq PkgConfig::RABBITMQ)
target_link_libraries(test_ports PRIVATE starflow_couchdb)
