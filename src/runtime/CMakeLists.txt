starflow_library(runtime PUBLIC starflow_ports)
