def is_long(output, context):
    return len(output) > 4
