find_package(SQLite3 REQUIRED)
starflow_library(sqlite PUBLIC starflow_sql PRIVATE SQLite::SQLite3)
