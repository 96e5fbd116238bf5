find_package(CURL 7.87 REQUIRED)
starflow_library(net PUBLIC starflow_model PRIVATE CURL::libcurl)
