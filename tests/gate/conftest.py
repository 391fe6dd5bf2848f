from support.two_prompts import model  # noqa: F401
