"""What the calls and answers of DeepL's API hold."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from polyvote._gateway.bodies import Domain, TaskName
from polyvote_schemas.limits import TOKEN_LENGTH

_Code = Annotated[str, Meta(max_length=TOKEN_LENGTH)]
_TagNames = Annotated[str | list[str], Meta(description="A list, or names with commas between.")]


class DeepLError(Struct):
    """The body of every answer under `/v2/` with a status of 400 or above."""

    message: str


class DeepLCall(Struct, kw_only=True):
    """Texts to translate. DeepL's other options are taken, and have no effect.

    `task` and `domain` are polyvote's own.
    """

    text: str | list[str]
    source_lang: _Code = "auto"
    target_lang: _Code
    tag_handling: Literal["html", "xml"] | None = None
    ignore_tags: _TagNames = ""
    splitting_tags: _TagNames = ""
    non_splitting_tags: _TagNames = ""
    outline_detection: bool = True
    show_billed_characters: bool = False
    auth_key: str | None = None
    task: TaskName = ""
    domain: Domain = ""


class DeepLTranslation(Struct, omit_defaults=True):
    """The answer to one text. `billed_characters` is the length of its source."""

    detected_source_language: str
    text: str
    billed_characters: int | None = None


class DeepLTranslations(Struct):
    """The answers to a call's texts, in their order."""

    translations: list[DeepLTranslation]


class DeepLLanguagesCall(Struct):
    type: Literal["source", "target"] = "source"


class DeepLLanguage(Struct, omit_defaults=True):
    """A language. Only a target has `supports_formality`."""

    language: str
    name: str
    supports_formality: bool | None = None


class DeepLUsage(Struct):
    """The characters that this process has translated for the caller. They have no limit."""

    character_count: int
    character_limit: int
