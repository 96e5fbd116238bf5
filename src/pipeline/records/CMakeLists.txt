starflow_library(records PUBLIC starflow_items)
