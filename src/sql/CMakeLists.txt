find_package(SQLite3 REQUIRED)
starflow_library(sql PUBLIC starflow_ports PRIVATE SQLite::SQLite3)
