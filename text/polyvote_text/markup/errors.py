"""The errors for markup that is past a limit."""

from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError


class PastLimitError(UsageError):
    """The markup is past what can be read."""


class TooDeepError(PastLimitError):
    def __init__(self) -> None:
        super().__init__(f"it is nested more than {limits.DOCUMENT_DEPTH} deep")
