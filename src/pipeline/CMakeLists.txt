# Each uses only those before it.
foreach(part records dispatch timers ingest steps traces)
  add_subdirectory(${part})
endforeach()
