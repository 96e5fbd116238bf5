starflow_library(gates PUBLIC starflow_ports)
