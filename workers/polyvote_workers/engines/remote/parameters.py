"""The `parameters` that a system adds to each of its calls."""

import json
from typing import Any

from polyvote_schemas.errors import EcosystemError


def check_parameters(parameters: dict[str, Any], reserved: set[str]) -> None:
    """Refuse what the engine must set itself, and what JSON cannot hold."""
    for name in sorted(parameters.keys() & reserved):
        raise EcosystemError(f"parameters.{name}: cannot be set here")
    try:
        json.dumps(parameters, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise EcosystemError(f"parameters: {error}") from error
