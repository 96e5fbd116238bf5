starflow_test(model starflow_model rapidcheck)
