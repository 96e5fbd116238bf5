starflow_test(schema starflow_schema)
