import re

import pytest

_VARYING = {
    r"\d{8}-\d{6}-[0-9a-f]{6}": "RUN_ID",
    r"[\d,]+ ms": "0 ms",
    r' time="[\d.]+"': ' time="0"',
}


@pytest.fixture
def steady():
    """Takes out of a report what differs from one run to the next, so that it can be compared with a snapshot."""

    def without_what_varies(text):
        for pattern, replacement in _VARYING.items():
            text = re.sub(pattern, replacement, text)
        # The width of these columns follows the latency's.
        return re.sub(r"(?m)^  Compared cases.*(\n.+)*", lambda table: re.sub("  +", "  ", table[0]), text)

    return without_what_varies
