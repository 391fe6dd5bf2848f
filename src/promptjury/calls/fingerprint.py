"""Whether two requests are the same, for the cache, for recordings and for comparisons."""

from hashlib import sha256
from typing import Any

import msgspec
from msgspec.structs import replace

from promptjury.model.messages import Request


def fingerprint(request: Request, *context: Any) -> str:
    """A digest of the request, and of any other JSON values that shape its reply.

    The order of keys counts, because a model fills in a schema in the order that it is given. Only the order of the
    parameters and of the variables themselves means nothing.
    """
    if request.parameters or request.variables:
        parameters = dict(sorted(request.parameters.items()))
        variables = dict(sorted(request.variables.items()))
        request = replace(request, parameters=parameters, variables=variables)
    return sha256(msgspec.json.encode([request, context])).hexdigest()
