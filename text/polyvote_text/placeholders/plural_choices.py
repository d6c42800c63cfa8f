"""Give each ICU plural of a message the forms that a language has."""

import re

from polyvote_text.markup.pieces import Kind
from polyvote_text.placeholders.parsing import branches, parse
from polyvote_text.plurals import FORMS, exact_forms, plural_sources

_HEAD = re.compile(r"\{\s*\w+\s*,\s*(?P<type>\w+)\s*,(?:\s*offset:\s*\d+)?")
_NUMBERED_TAG = re.compile(r"</?[gx]\d+/?>")


def with_target_forms(message: str, target: str, *, may_repeat_tags: bool = False) -> str:
    """A form that is added has the text of `other`.

    A unit must have each numbered tag once, so a plural that holds one is left for its document.
    """
    if "plural" not in message and "selectordinal" not in message:
        return message
    return "".join(
        _choice(piece.source, target, may_repeat_tags)
        if piece.kind is Kind.CHOICE
        else piece.source
        for piece in parse(message)
    )


def _choice(choice: str, target: str, may_repeat_tags: bool) -> str:
    syntax, messages, cases = branches(choice)
    sources = ("".join(piece.source for piece in message) for message in messages)
    texts = [with_target_forms(each, target, may_repeat_tags=may_repeat_tags) for each in sources]
    head = _HEAD.match(choice)
    assert head is not None
    given = dict(zip(cases, texts, strict=True))
    is_plural = head["type"] != "select" and "other" in given
    if is_plural and (may_repeat_tags or not _NUMBERED_TAG.search(choice)):
        wanted = _cases(given, target, is_ordinal=head["type"] == "selectordinal")
        if wanted != given:
            # Each case is laid out as the source's last one is.
            before, _, after = syntax[-2].removeprefix(head[0]).lstrip("}").rpartition(cases[-1])
            written = (f"{before or ' '}{case}{after}{text}}}" for case, text in wanted.items())
            return head[0] + "".join(written) + syntax[-1][1:]
    return "".join(map(str.__add__, syntax, [*texts, ""]))


def _cases(given: dict[str, str], target: str, *, is_ordinal: bool) -> dict[str, str]:
    exact = {case: text for case, text in given.items() if case not in FORMS}
    sources = plural_sources(given, target, is_ordinal=is_ordinal)
    # Flutter reads `=1` as `one`, so an added `one` would replace it.
    covered = exact_forms(exact, target, is_ordinal=is_ordinal) - given.keys()
    return exact | {form: given[source] for form, source in sources.items() if form not in covered}
