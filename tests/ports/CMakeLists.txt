find_package(SQLite3 REQUIRED)
starflow_test(ports starflow_test_support starflow_sqlite SQLite::SQLite3)
