"""Write a table of priors into an ecosystem file, and leave the rest as its owner wrote it."""

import codecs
from collections.abc import Mapping
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from polyvote._output.files import output_to
from polyvote_schemas.errors import EcosystemError
from polyvote_schemas.priors import Scope
from polyvote_schemas.text_files import decode_text


def write_priors(path: Path, scope: Scope, priors: Mapping[str, float]) -> None:
    saved = path.read_bytes()
    try:
        text = _with_priors(decode_text(saved, str(path)), scope, priors)
    except (TOMLKitError, ValueError) as error:
        raise EcosystemError(f"{path}: {error}") from error
    if b"\r\n" in saved:
        text = text.replace("\n", "\r\n")
    with output_to(path) as file:
        file.write(text.encode("utf-8-sig" if saved.startswith(codecs.BOM_UTF8) else "utf-8"))


def _with_priors(text: str, scope: Scope, priors: Mapping[str, float]) -> str:
    document = tomlkit.parse(text)
    tables = document.get("priors", {})
    if written := [key for key in tables if Scope.parse(key) == scope]:
        table = tables[written[0]]
        for system in set(table) - set(priors):
            del table[system]
        table.update(priors)
    elif isinstance(tables, InlineTable):
        tables[str(scope)] = dict(priors)
    else:
        # As text, so that comments at the end of the file stay above the new table.
        return text.rstrip("\n") + "\n\n" + tomlkit.dumps({"priors": {str(scope): dict(priors)}})
    return tomlkit.dumps(document)
