"""Carry a menu item's access key, marked by `_` in GTK and `&` in Qt, into its translation."""

import re
from typing import NamedTuple

# A few words that start with a capital and have one mark. Not R&D or Node_Name.
_LABEL = re.compile(
    r"(?=[_&]?[A-Z])(?P<before>[A-Za-z -]{0,40})(?P<mark>[_&])(?:(?<![A-Za-z].)|(?=[a-z]))"
    r"(?P<after>[A-Za-z][A-Za-z -]{1,40}(?:\.\.\.|[…:?] ?)?)"
)
_IDENTIFIER = re.compile(r"\b[a-z]{2,}_")
_MOST_WORDS = 5
_ENDING = re.compile(r"(?:\.\.\.|[…:：?？])? *$")


class MenuLabel(NamedTuple):
    """A message and its access key, if it has one.

    `text` is without the mark, since a system leaves a marked word untranslated.
    """

    text: str
    mark: str = ""
    key: str = ""

    @classmethod
    def of(cls, message: str) -> "MenuLabel":
        found = _LABEL.fullmatch(message)
        if not found or len(message.split()) > _MOST_WORDS or _IDENTIFIER.search(message):
            return cls(message)
        return cls(found["before"] + found["after"], found["mark"], found["after"][0])

    def unmarked(self, translation: str) -> str:
        """Take the mark out of a translation."""
        if not self.mark:
            return translation
        return re.sub(rf"\({self.mark}\w\)|{self.mark}(.)", r"\1", translation)

    def marked(self, translation: str) -> str:
        """Put the mark into a translation.

        It goes at the same letter, or else the first, or else in brackets as Japanese has it.
        """
        if not self.mark:
            return translation
        # Doubled, the mark stands for itself.
        text = translation.replace(self.mark, self.mark * 2)
        for letter in (rf"\b{self.key}", self.key, "[a-z\u0391-\u052f]"):
            if found := re.search(letter, text, re.IGNORECASE):
                return text[: found.start()] + self.mark + text[found.start() :]
        return _ENDING.sub(rf"({self.mark}{self.key.upper()})\g<0>", text, count=1)
