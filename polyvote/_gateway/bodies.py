"""What calls and answers hold. Names and error texts are LibreTranslate's, which clients match."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from polyvote_schemas.limits import TOKEN_LENGTH
from polyvote_schemas.messages import Candidate, Result

BODY_BYTES = 2**20
TEXTS_PER_CALL = 500
TASK_LENGTH = 200


class RefusedError(Exception):
    """Becomes an `Error` with this HTTP status."""

    def __init__(self, status: int, message: str, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


def invalid(why: str) -> RefusedError:
    return RefusedError(400, f"Invalid request: {why}")


class Error(Struct):
    """The body of every answer with a status of 400 or above."""

    error: str


class DetectCall(Struct, kw_only=True):
    """A text, or several in one language."""

    q: str | list[str]
    api_key: str | None = None

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class TranslateCall(DetectCall, kw_only=True):
    """A text, or several. `task`, `domain` and `details` are polyvote's own."""

    source: Annotated[str, Meta(max_length=TOKEN_LENGTH, description="A language code, or `auto`.")]
    target: Annotated[str, Meta(max_length=TOKEN_LENGTH)]
    format: Literal["text", "html"] = "text"
    alternatives: Annotated[int, Meta(description="The most other candidates to return.")] = 0
    task: Annotated[str, Meta(max_length=TASK_LENGTH, description="Calls that learn as one.")] = ""
    domain: Annotated[str, Meta(max_length=TOKEN_LENGTH, description="Picks the priors.")] = ""
    details: Annotated[bool, Meta(description="Return the vote on each text.")] = False


class Detection(Struct):
    """A language, with a confidence from 0 to 100."""

    language: str
    confidence: float


class Vote(Struct):
    """How one text was translated. `task` is the id that `polyvote inspect` takes."""

    task: str
    system: str | None
    agreement: float | None
    candidates: tuple[Candidate, ...]
    quality: float | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, result: Result) -> "Vote":
        return cls(
            result.task,
            result.system,
            result.agreement,
            result.candidates,
            result.quality,
            result.warnings,
        )


class Translation(Struct, rename="camel", omit_defaults=True):
    """The answer to one text."""

    translated_text: str
    detected_language: Detection | None = None
    alternatives: list[str] | None = None
    details: Vote | None = None


class Translations(Struct, rename="camel", omit_defaults=True):
    """The answer to a list. Each field has an item for each text."""

    translated_text: list[str]
    detected_language: list[Detection] | None = None
    alternatives: list[list[str]] | None = None
    details: list[Vote] | None = None


class OfferedLanguage(Struct):
    """A language, and those that it is translated into."""

    code: str
    name: str
    targets: list[str]
