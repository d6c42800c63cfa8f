"""Write a table of priors into an ecosystem file, and leave the rest as its owner wrote it."""

import codecs
from collections.abc import Mapping
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from polyvote._output.files import output_to
from polyvote_schemas.errors import EcosystemError
from polyvote_schemas.priors import PriorsKey
from polyvote_schemas.text_files import decode_text


def write_priors(path: Path, key: PriorsKey, priors: Mapping[str, float]) -> None:
    """Add or replace one table. The file keeps its line endings and byte order mark."""
    saved = path.read_bytes()
    try:
        text = _with_priors(decode_text(saved, str(path)), key, priors)
    except (TOMLKitError, ValueError) as error:
        raise EcosystemError(f"{path}: {error}") from error
    if b"\r\n" in saved:
        text = text.replace("\n", "\r\n")
    encoding = "utf-8-sig" if saved.startswith(codecs.BOM_UTF8) else "utf-8"
    with output_to(path) as file:
        file.write(text.encode(encoding))


def _with_priors(text: str, key: PriorsKey, priors: Mapping[str, float]) -> str:
    document = tomlkit.parse(text)
    tables = document.get("priors", {})
    spellings = [written for written in tables if PriorsKey.parse(written) == key]
    if spellings:
        table = tables[spellings[0]]
        for system in set(table) - set(priors):
            del table[system]
        table.update(priors)
    elif isinstance(tables, InlineTable):
        tables[str(key)] = dict(priors)
    else:
        # As text, so that comments at the end of the file stay above the new table.
        return text.rstrip("\n") + "\n\n" + tomlkit.dumps({"priors": {str(key): dict(priors)}})
    return tomlkit.dumps(document)
