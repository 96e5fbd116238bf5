starflow_test(simulation starflow_operations starflow_test_support)
# Unlike other tests, it runs for much longer than it compiles.
target_compile_options(test_simulation PRIVATE $<$<CONFIG:Release>:-O1>)
