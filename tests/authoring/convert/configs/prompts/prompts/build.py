def turns(context):
    return [{"role": "system", "content": "Built in Python"}, {"role": "user", "content": context["vars"]["topic"]}]
