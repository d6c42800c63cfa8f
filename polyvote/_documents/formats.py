"""Choose a file's format, and read it."""

from pathlib import PurePath

from polyvote._documents.document import Document, of_lines
from polyvote._documents.plain_text import paragraphs
from polyvote._documents.subtitles import read_srt, read_vtt
from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import canonical
from polyvote_schemas.text_files import UNNAMED, Encoding, decode_text
from polyvote_text.html.reader import read_html

EXTENSIONS = {
    "text": (".txt",),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm", ".xhtml"),
    "po": (".po", ".pot"),
    "xliff": (".xlf", ".xliff"),
    "json": (".json", ".arb"),
    "srt": (".srt",),
    "vtt": (".vtt",),
}
_FORMAT_BY_EXTENSION = {
    extension: format for format, extensions in EXTENSIONS.items() for extension in extensions
}
# Taken for plain text, these would be unreadable, or have their keys translated.
_NOT_TEXT = {
    *(".doc", ".docx", ".epub", ".odt", ".pdf", ".pptx", ".rtf", ".xlsx"),
    *(".properties", ".strings", ".yaml", ".yml"),
}


def format_named(name: str) -> str:
    """The format that `--format` names, which it may do by an extension."""
    name = name.lower()
    if name == "webvtt":
        return "vtt"
    return _FORMAT_BY_EXTENSION.get(f".{name}", name)


def format_of(file: str) -> str:
    """A file's format, by its extension."""
    extension = PurePath(file).suffix.lower()
    if extension in _NOT_TEXT:
        formats = ", ".join(EXTENSIONS)
        raise UsageError(f"{file}: {extension} is not supported; convert it to one of {formats}")
    return _FORMAT_BY_EXTENSION.get(extension, "text")


def read_document(
    content: bytes, origin: str, format: str, target: str, *, encoding: Encoding = UNNAMED
) -> Document:
    """Cut a file into units, to be translated into `target`. Errors start with `origin`."""
    if len(content) > limits.DOCUMENT_BYTES:
        size = f"{limits.DOCUMENT_BYTES // 2**20} MiB"
        raise UsageError(f"{origin}: it is over {size}; split it, or use --lines for a corpus")
    # XML names its own encoding.
    text = "" if format == "xliff" else decode_text(content, origin, encoding)
    try:
        return _read(content, text, format, canonical(target))
    except UsageError as error:
        raise UsageError(f"{origin}: {error}") from error


def _read(content: bytes, text: str, format: str, target: str) -> Document:
    """Call the format's reader. One that needs a library is imported late, for a fast start."""
    match format:
        case "html":
            page = read_html(text, target)
            return Document(page.units, page.written)
        case "markdown":
            from polyvote._documents.markdown import read_markdown

            return read_markdown(text)
        case "po":
            from polyvote._documents.po import read_po

            return read_po(text, target)
        case "xliff":
            from polyvote._documents.xliff import read_xliff

            return read_xliff(content, target)
        case "json":
            from polyvote._documents.json_locale import read_json

            return read_json(text, target)
        case "srt":
            return read_srt(text)
        case "vtt":
            return read_vtt(text)
    return of_lines(paragraphs(text))
