def get_assert(output, context):
    return output == context["vars"]["name"]


def length(output, context):
    return {"pass": True, "score": len(output) / 10, "reason": "Measured it."}


def get_transform(output, context):
    return output[::-1]
