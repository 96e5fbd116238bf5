find_package(SQLite3 REQUIRED)
starflow_library(sqlite PUBLIC starflow_ports PRIVATE SQLite::SQLite3)
