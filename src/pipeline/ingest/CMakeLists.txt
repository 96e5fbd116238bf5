starflow_library(ingest PUBLIC starflow_timers)
