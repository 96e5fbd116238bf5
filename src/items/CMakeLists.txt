starflow_library(items PUBLIC starflow_gates)
