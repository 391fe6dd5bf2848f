import pytest


@pytest.fixture
def shop(project):
    """Tools as the user's own code. Each call leaves a line in calls.log."""
    project.write(
        "shop.py",
        """
        import json

        def refund(arguments):
            with open("calls.log", "a") as log:
                log.write(json.dumps(arguments) + "\\n")
            return {"refunded": arguments["id"]}

        def broken(arguments):
            raise KeyError("no such table")
        """,
    )
    return project
