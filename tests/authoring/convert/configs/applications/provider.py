async def call_api(prompt, options, context):
    print("noise")
    return {"output": prompt + options["config"]["ending"], "tokenUsage": {"prompt": 3, "completion": 2, "total": 5}}


def structured(prompt, options, context):
    return {"output": {"asked": context["vars"]["question"]}}
