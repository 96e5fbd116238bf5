find_package(SQLite3 REQUIRED)
pkg_check_modules(UTF8PROC REQUIRED libutf8proc)
starflow_library(search PUBLIC starflow_sql PRIVATE SQLite::SQLite3 ${UTF8PROC_LINK_LIBRARIES})
target_include_directories(starflow_search SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIRS})
