from support.wire_server import wire  # noqa: F401
