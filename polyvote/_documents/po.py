"""Read gettext catalogues and templates, and fill in the translations that they lack."""

import gettext
import re
from collections.abc import Callable
from typing import NamedTuple

import polib
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from polyvote._documents.access_keys import MenuLabel
from polyvote._documents.catalogues import is_same_language, refuse_other_language
from polyvote._documents.document import Document, units_of
from polyvote._documents.strings import string_pieces
from polyvote_schemas.errors import UsageError
from polyvote_text.markup.passage import Passage

_PLURAL_FORMS = re.compile(r"\s*nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
# polib would double the backslash of these escapes, and break lines at these characters. They
# pass through it in hexadecimal, between two code points that Unicode keeps for such uses.
_MISREAD = re.compile(
    r"""(\\\\)|\\(?:[a?']|[0-7]{1,3}|x[0-9A-Fa-f]+)|[\v\f\x1c-\x1e\x85\u2028\u2029\ufdd0]"""
)
_SHELTERED = re.compile("(\ufdd0[0-9a-f]+\ufdd1)")
_LAST_ENTRY = 'msgid "\ufdd1"\nmsgstr ""\n'


class _Gap(NamedTuple):
    """An entry's missing translations, by plural form. An entry with no plural has form 0."""

    entry: polib.POEntry
    forms: dict[int, Passage]


def read_po(text: str, target: str) -> Document:
    catalogue, ending = _parse(text)
    header = catalogue.metadata
    if any(entry.msgstr or any(entry.msgstr_plural.values()) for entry in catalogue):
        refuse_other_language(header.get("Language"), target)
    if header.get("Language") and not is_same_language(header["Language"], target):
        del header["Language"]
        header.pop("Plural-Forms", None)
    header["Language"] = header.get("Language") or target.replace("-", "_")
    header["Content-Type"] = "text/plain; charset=UTF-8"
    entries = [entry for entry in catalogue if not entry.obsolete]
    has_plurals = any(entry.msgid_plural for entry in entries)
    singulars = _singular_forms(header, target) if has_plurals else []
    gaps = [_gap(entry, singulars) for entry in entries]

    def written() -> str:
        for gap in gaps:
            _fill(gap)
        whole = "\n".join(filter(None, (str(catalogue), ending)))
        return _SHELTERED.sub(_unsheltered, whole)

    passages: list[Passage] = []
    for gap in gaps:
        # Several plural forms may share a passage, which is translated once.
        passages += dict.fromkeys(gap.forms.values())
    return Document(units_of(passages), written)


def _sheltered(misread: re.Match[str]) -> str:
    """What polib would misread, in hexadecimal. An escaped backslash stays as it is."""
    escaped_backslash = misread[1]
    return escaped_backslash or f"\ufdd0{misread[0].encode().hex()}\ufdd1"


def _unsheltered(sheltered: re.Match[str]) -> str:
    return bytes.fromhex(sheltered[0][1:-1]).decode()


def _parse(text: str) -> tuple[polib.POFile, str]:
    """The catalogue, and any comments after its last entry."""
    sheltered = _MISREAD.sub(_sheltered, text)
    # polib opens its argument if that names a file, and drops the last entry if a comment follows.
    try:
        catalogue = polib.pofile(f"{sheltered}\n\n{_LAST_ENTRY}", encoding="utf-8")
    except (OSError, ValueError) as error:
        raise UsageError(f"not a PO file: {error}") from error
    return catalogue, str(catalogue.pop()).removesuffix(_LAST_ENTRY)


def _singular_forms(header: dict[str, str], target: str) -> list[Callable[[str], bool]]:
    """For each plural form, whether it is to be made from a given singular."""
    if not _PLURAL_FORMS.match(header.get("Plural-Forms", "")):
        header["Plural-Forms"] = _usual_plural_forms(target)
    rule = _PLURAL_FORMS.match(header["Plural-Forms"])
    assert rule
    try:
        form_of = gettext.c2py(rule[2].strip())
        of_one, of_more = form_of(1), {form_of(number) for number in range(2, 200)}
    except (ValueError, ArithmeticError) as error:
        raise UsageError(f"Plural-Forms: {error}") from error
    count = int(rule[1])

    def takes_singular(singular: str) -> bool:
        # Russian says 21 as it says 1, so "One file" will not do there, though "%d file" will.
        return of_one not in of_more or (count > 1 and re.search("[%{]", singular) is not None)

    def never(_singular: str) -> bool:
        return False

    return [takes_singular if form == of_one else never for form in range(count)]


def _usual_plural_forms(target: str) -> str:
    try:
        return get_plural(target.replace("-", "_")).plural_forms
    except (UnknownLocaleError, ValueError) as error:
        raise UsageError(f"add a Plural-Forms header: that of {target} is not known") from error


def _gap(entry: polib.POEntry, singulars: list[Callable[[str], bool]]) -> _Gap:
    def passage(text: str) -> Passage:
        return Passage(string_pieces(text, entry.linenum or 1, kept=_SHELTERED))

    if not entry.msgid_plural:
        if entry.msgstr:
            return _Gap(entry, {})
        return _Gap(entry, {0: passage(MenuLabel.of(entry.msgid).text)})
    singular, plural = passage(entry.msgid), passage(entry.msgid_plural)
    missing = [form for form in range(len(singulars)) if not entry.msgstr_plural.get(form)]
    if len(missing) == len(singulars):
        entry.msgstr_plural = dict.fromkeys(missing, "")
    forms = {form: singular if singulars[form](entry.msgid) else plural for form in missing}
    return _Gap(entry, forms)


def _fill(gap: _Gap) -> None:
    """Write an entry's new translations, and mark it fuzzy.

    An entry that failed anywhere stays empty, so gettext shows its source.
    """
    entry, forms = gap
    if not forms or not all(passage.is_translated for passage in forms.values()):
        return
    if entry.msgid_plural:
        entry.msgstr_plural.update({form: passage.written() for form, passage in forms.items()})
    else:
        entry.msgstr = MenuLabel.of(entry.msgid).marked(forms[0].written())
    if "fuzzy" not in entry.flags:
        entry.flags.insert(0, "fuzzy")
