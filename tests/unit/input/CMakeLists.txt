starflow_test(input starflow_formats)
