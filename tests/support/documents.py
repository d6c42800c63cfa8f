"""Translate documents with a function in place of the systems."""

import re

from polyvote._documents.formats import read_document

_WORD_OR_TAG = re.compile(r"(</?[gx]\d+/?>|%\w|\{\w+\})|\w+")


def shouted(text):
    """Capitals stand for the other language. Tags and placeholders come back as they were."""
    return _WORD_OR_TAG.sub(lambda found: found[1] or found[0].upper(), text)


def read(source, format, target="de"):
    content = source.encode() if isinstance(source, str) else source
    return read_document(content, "sample", format, target)


def texts(source, format):
    return [unit.text for unit in read(source, format).units]


def translated(source, format, translate=shouted, target="de"):
    """A unit for which `translate` gives None has failed."""
    document = read(source, format, target)
    for unit in document.units:
        if (translation := translate(unit.text)) is not None:
            assert unit.accept(translation) is None
    return document.written()


def record_systems(folder, sources, **outputs):
    """Write an ecosystem whose recorded systems have these lines, and return its path."""
    tables = ['[voting]\npolicy = "voting-1"']
    for name, lines in {"source": sources, **outputs}.items():
        (folder / f"{name}.lines").write_text("\n".join(lines) + "\n", encoding="utf-8")
    for name in outputs:
        tables += [f"[systems.{name}]", 'engine = "recorded"', 'pairs = ["en:de"]']
        tables += ['source = "source.lines"', f'output = "{name}.lines"']
    (folder / "polyvote.toml").write_text("\n".join(tables) + "\n")
    return folder / "polyvote.toml"
