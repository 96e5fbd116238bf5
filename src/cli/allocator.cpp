// jemalloc reads this at the start.
//
// Blocks of 1 MiB or more go back to the system as they are freed, and other pages after a second. Without
// the background thread, that would wait for the next allocation, and an idle server would keep its peak.
extern "C" {
const char* malloc_conf =  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
    "oversize_threshold:1048576,dirty_decay_ms:1000,background_thread:true,max_background_threads:1,narenas:"
    "4";
}
