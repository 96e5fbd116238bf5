starflow_library(traces PUBLIC starflow_steps)
