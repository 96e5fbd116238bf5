starflow_test(input starflow_input)
