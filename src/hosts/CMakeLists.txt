starflow_library(hosts PUBLIC starflow_ports PRIVATE ${CMAKE_DL_LIBS})
