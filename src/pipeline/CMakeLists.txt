# Each uses only those before it.
foreach(part records dispatch timers support ingest steps traces operations)
  add_subdirectory(${part})
endforeach()
