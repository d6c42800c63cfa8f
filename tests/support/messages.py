"""Check that a reader gives `sync` what it needs."""

from polyvote._documents.formats import read_document
from tests.support.documents import shouted


def assert_wordings_carry_over(content, format, target="de"):
    """A translation, read back and kept in a new copy of its source, is that translation again."""

    def read(file):
        return read_document(file, "sample", format, target)

    first = read(content)
    in_messages = {id(unit) for message in first.messages for unit in message.units}
    assert in_messages >= set(map(id, first.units))
    for unit in first.units:
        assert unit.accept(shouted(unit.text)) is None
    translation = read(first.content()).messages

    second = read(content)
    for message, translated in zip(second.messages, translation, strict=True):
        assert (message.key, message.context) == (translated.key, translated.context)
        message.kept = translated.wording
    kept = read(second.content()).messages
    assert [message.wording for message in kept] == [message.wording for message in translation]
