starflow_library(input PUBLIC starflow_model)
