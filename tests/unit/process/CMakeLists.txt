starflow_test(process starflow_hosts)
