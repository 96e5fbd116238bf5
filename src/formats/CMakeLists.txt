starflow_library(formats PUBLIC starflow_model starflow_sql)
add_subdirectory(imports)
