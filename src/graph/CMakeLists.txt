starflow_library(graph PUBLIC starflow_traces)
