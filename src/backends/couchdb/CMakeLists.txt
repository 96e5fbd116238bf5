find_package(CURL 7.83 REQUIRED)
find_package(ZLIB REQUIRED)
starflow_library(couchdb PUBLIC starflow_ports PRIVATE CURL::libcurl ZLIB::ZLIB)
