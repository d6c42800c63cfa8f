"""How a translated file stands to its source, by the record alone: with no memory and no model."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from polyvote._documents.document import Document, Message
from polyvote._documents.formats import read_content
from polyvote._documents.messages import Name, digest, names_by_unit, names_of
from polyvote._sync.frame import foreign_words, frame_digest, frame_of
from polyvote._sync.matching import (
    NO_WORDING,
    Existing,
    UnmatchedError,
    existing_messages,
    keys_of,
    kind_of,
    paired,
    source_digest,
    wording_digest,
)
from polyvote._sync.reading import Files
from polyvote._sync.record import Origin, RecordEntry, Section
from polyvote_text.markup.unit import Unit
from polyvote_text.plurals import FORMS

_PLURAL_FORM = re.compile(rf"(?:{'|'.join(FORMS)})$")
_WORDS_SHOWN = 6
# One or two messages, such as "OK", may rightly read as their source does.
_FEWEST_COPIES = 3


@dataclass(eq=False)
class Item:
    """A source message, its translation so far, and where its next wording comes from."""

    message: Message
    name: Name
    existing: Existing | None
    origin: Origin | None  # None while it has no wording that fits its source

    @property
    def is_changed(self) -> bool:
        """Whether it has a translation of what its source used to say."""
        return self.existing is not None and (
            self.existing.source != source_digest(self.message)
            or self.existing.origin == Origin.OUTDATED
        )

    @property
    def is_missing(self) -> bool:
        """Whether the file lacks it. A string with no words, such as `%d`, is needed too."""
        has_content = self.message.units or (self.message.wording or "").strip()
        return self.existing is None and bool(has_content)

    @property
    def unfilled_units(self) -> Sequence[Unit]:
        """The sentences to be added to a wording that is kept."""
        return self.existing.message.unfilled_units if self.existing and self.origin else ()


class Comparison:
    """Reading raises `UsageError` for a file that is broken. `match` comes next."""

    def __init__(self, files: Files, section: Section | None) -> None:
        self.files = files
        self.content = files.target_content()
        self._readings = (
            files.readings(self.content) if self.content and self.content.strip() else []
        )
        self._entries = section.entries if section and self._readings else []
        self._end = section.end if section else NO_WORDING
        self._source_content = read_content(files.source)
        self.source = files.source_document(self._source_content, self.content)
        self._frame = None if files.is_bilingual else frame_of(self.source)
        self._translated = Document([])
        self._translated_frame: list[str] | None = None
        self.items: list[Item] = []
        self.gone: list[Existing] = []
        self._added_by_hand: list[Existing] = []

    def match(self) -> None:
        """Raises `UnmatchedError` if a person has added, removed or moved blocks."""
        existing, messages = self._existing(), self.source.messages
        pairs = paired(messages, existing)
        if not self._entries:
            _mark_copies_of_the_source(pairs)
        first_names = names_by_unit(messages)
        for message, own_name in zip(messages, names_of(messages), strict=True):
            # The cues of one sentence have one row in a report.
            name = first_names[message.units[0]] if message.units and not message.key else own_name
            item = Item(message, name, pairs.get(message), None)
            if item.existing and not item.is_changed and not item.existing.origin.is_due:
                item.origin = item.existing.origin
            if item.unfilled_units:
                item.origin = Origin.FOUND  # With a machine's sentences, it is not to be approved.
            self.items.append(item)
        if self._frame is not None and self._readings:
            self._translated_frame = frame_of(self._translated)
        stems = {_PLURAL_FORM.sub("", key) for key in keys_of(messages)}
        taken = set(pairs.values())
        for each in (each for each in existing if each not in taken):
            is_ours = each.is_recorded or self.files.is_bilingual
            is_left_over = not self._entries and _PLURAL_FORM.sub("", each.key) not in stems
            (self.gone if is_ours or is_left_over else self._added_by_hand).append(each)

    @property
    def is_source_as_recorded(self) -> bool:
        recorded = [entry.source for entry in self._entries]
        return recorded == list(map(source_digest, self.source.messages))

    @property
    def is_current(self) -> bool:
        """Whether the file can stay as it is."""
        return self._has_the_same_layout() and not any(
            item.is_missing or item.unfilled_units or (item.existing and item.origin is None)
            for item in self.items
        )

    @property
    def would_keep_little(self) -> bool:
        """Whether most of the file's messages would go, or be translated again."""
        kept = sum(item.origin is not None for item in self.items)
        return 2 * kept < len(self._entries)

    def require_no_loss(self) -> None:
        """Raise if writing the file would lose words that are in no message of the source."""
        if self._can_keep_its_own_frame():
            return
        if self._added_by_hand:
            keys = ", ".join(each.key for each in self._added_by_hand[:_WORDS_SHOWN])
            raise UnmatchedError(f"it has keys that the source lacks ({keys})")
        if words := self._words_in_its_frame():
            shown = " ".join(words[:_WORDS_SHOWN])
            raise UnmatchedError(f"it has words of its own outside its translations ({shown})")

    def _words_in_its_frame(self) -> list[str]:
        keys = [each.key for each in self.gone] + [entry.key for entry in self._entries]
        known = [*(self._frame or ()), *keys]
        return foreign_words(self._translated_frame or [], self._recorded_frame(), known)

    def written(self) -> tuple[bytes, list[Message]]:
        """The new file, and what it says for each of the source's messages."""
        if any(item.unfilled_units for item in self.items):
            self._translated.content()  # Fills the entries, which the new file then takes over.
        # An entry that has no translation yet may have a translator's comment.
        translated = self._translated.messages
        entries = dict(zip(names_of(translated), (each.entry for each in translated), strict=True))
        for item in self.items:
            if item.existing is None and item.name in entries:
                item.message.entry = entries[item.name]
        content = self.source.content()
        wordings = self._read_back(content)
        if self._can_keep_its_own_frame():
            for item, message in zip(self.items, wordings, strict=True):
                if item.existing and item.existing.message.wording != message.wording:
                    item.existing.message.kept = message.wording
            content = self._translated.content()
            wordings = self._read_back(content)
        return self.files.saved_like(content, self.content), wordings

    def section(self, source_name: str, wordings: list[Message | None]) -> Section:
        """What to record, given what the file now says for each message."""
        messages, frame = self.source.messages, self._frame_digests()
        entries = []
        for item, key, wording, before in zip(
            self.items, keys_of(messages), wordings, frame, strict=False
        ):
            source, origin = source_digest(item.message), item.origin or Origin.FAILED
            if item.origin is None and item.existing and item.existing.origin != Origin.FAILED:
                # Its translation failed. What a person now writes here is for today's source.
                origin = Origin.OUTDATED if item.is_changed else item.existing.origin
            said = wording_digest(wording) if wording else NO_WORDING
            entries.append(RecordEntry(origin, source, said, before, key, kind_of(item.message)))
        return Section(self.files.language, source_name, entries, frame[-1], self.files.scope)

    def accepted_section(self, source_name: str) -> Section:
        """For a file that a person calls up to date, though it cannot be matched."""
        if self.items:
            return self._section_as_found(source_name)
        self.items = [Item(each, Name(""), None, None) for each in self.source.messages]
        section = self._section_as_found(source_name)
        # The wordings that are known still show where a block has moved.
        known = {(each.key, each.source): each for each in self._entries if not each.origin.is_due}
        for place, entry in enumerate(section.entries):
            if earlier := known.get((entry.key, entry.source)):
                section.entries[place] = earlier._replace(frame=entry.frame, kind=entry.kind)
        accepted = Comparison(self.files, section)
        try:
            accepted.match()
        except UnmatchedError:
            return section
        return accepted._section_as_found(source_name)

    def _section_as_found(self, source_name: str) -> Section:
        for item in self.items:
            item.origin = item.origin or Origin.FOUND
        return self.section(source_name, self.present_wordings())

    def present_wordings(self) -> list[Message | None]:
        return [item.existing.message if item.existing else None for item in self.items]

    def taken_on_trust(self) -> list[Item]:
        """New blocks of the source that only their place joins to a person's new blocks."""
        recorded = {entry.source for entry in self._entries}
        return [
            item
            for item in (self.items if recorded else ())
            if item.existing and not item.message.key and item.existing.source not in recorded
        ]

    def _existing(self) -> list[Existing]:
        for reading in self._readings:
            self._translated = reading
            try:
                return existing_messages(reading.messages, self._entries, self.source.messages)
            except UnmatchedError:
                if reading is self._readings[-1]:
                    raise
        return []

    def _frame_digests(self) -> list[str]:
        """A file that is not text has one for all of it. A catalogue has none."""
        if self._frame is not None:
            return list(map(frame_digest, self._frame))
        whole = NO_WORDING if self.files.is_bilingual else digest(self._source_content)
        return [NO_WORDING] * len(self.source.messages) + [whole]

    def _recorded_frame(self) -> set[str]:
        return {entry.frame for entry in self._entries} | {self._end}

    def _has_the_same_layout(self) -> bool:
        """Whether the file has the source's messages, each in its place, and no older frame."""
        if not self._readings or self.gone:
            return False
        for item in self.items:
            if item.existing and item.message.key != item.existing.message.key:
                return False
        prose = [
            item.existing and item.existing.message for item in self.items if not item.message.key
        ]
        if prose != [message for message in self._translated.messages if not message.key]:
            return False
        known = {*self._recorded_frame(), *map(frame_digest, self._translated_frame or ())}
        return not self._entries or known.issuperset(set(self._frame_digests()) - {NO_WORDING})

    def _can_keep_its_own_frame(self) -> bool:
        has_every_message = not any(item.is_missing for item in self.items)
        return has_every_message and self._has_the_same_layout() and not self.files.is_bilingual

    def _read_back(self, content: bytes) -> list[Message]:
        """The file's message for each of the source's, as the next run will read it."""
        sources = self.source.messages
        written = self.files.readings(content)[0].messages
        by_key = dict(zip(keys_of(written), written, strict=True))
        prose = iter([message for message in written if not message.key])
        with suppress(KeyError, StopIteration):
            found = [by_key[key] if key else next(prose) for key in keys_of(sources)]
            if list(map(kind_of, found)) == list(map(kind_of, sources)) and not next(prose, None):
                return found
        raise UnmatchedError("its new translation would not have the source's blocks")


def _mark_copies_of_the_source(pairs: dict[Message, Existing]) -> None:
    """A file that was started as a copy, and still mostly is one, has gaps where it is."""
    worded = [message for message in pairs if message.units]
    copies = [each for each in worded if pairs[each].message.wording == each.wording]
    if len(copies) >= min(_FEWEST_COPIES, len(worded)) and 2 * len(copies) > len(worded):
        for message in copies:
            pairs[message].origin = Origin.FAILED
