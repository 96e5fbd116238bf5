starflow_library(steps PUBLIC starflow_ingest)
