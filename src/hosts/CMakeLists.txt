starflow_library(hosts PUBLIC starflow_gates starflow_net PRIVATE ${CMAKE_DL_LIBS})
