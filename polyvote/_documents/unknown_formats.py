"""Recognise structured files that have no reader. Taken for prose, they would be destroyed."""

import re
from pathlib import PurePath

from polyvote_schemas.errors import UsageError
from polyvote_text.markup.blocks import BLOCKS, names

AS_PLAIN_TEXT = "use --format text to translate every line as prose"

# Not .pl, .cs, .sh or their like: a corpus's files end in their language's code.
_STRUCTURED = names(
    # Documents and drawings
    "doc docb dot epub fodp fods fodt idml indd key mif mobi numbers odg odp ods odt one ott pages "
    "pdf pps ppt pub rtf svg vsdx xls xlsb xlsm xlsx xps "
    # Markup
    "adoc asciidoc bib creole dita ditamap dbk docbook eml ics ipynb latex mdoc mediawiki mht "
    "mhtml opml org pod qmd rest rmd rst tex texi texinfo textile typ vcf wiki "
    # Programs' messages, memories and glossaries
    "dtd ftl lang mo mqxliff mxliff properties qm rc resjson resw resx sdlxliff storyboard "
    "strings stringsdict tbx tmx ts ttx wxl xcstrings xib xmb xtb "
    # Subtitles
    "ass dfxp itt lrc sami sbv scc smi ssa stl sub ttml "
    # Data and settings
    "cfg conf csv geojson hjson ini json5 jsonc jsonl ndjson neon plist sql tab toml tsv "
    # Templates and code
    "asp aspx astro bat c cjs cpp cshtml css dart ejs erb go h haml handlebars hbs j2 jade java "
    "jinja jinja2 js jsp jsx kt less liquid lua mjml mjs mustache njk php ps1 pug py razor rb "
    "sass scss shtml slim svelte swift tsx twig vue xaml xsd xsl xslt"
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
# It starts, after any comments, with an object's first key or with a list of strings.
_JSON = re.compile(
    rf"(?:\s|//.*+)*+(?:[\[\s]*+\{{(?:\s|//.*+)*+{_STRING}\s*+:"
    rf"|\[[\[\s]*+{_STRING}\s*+(?:,\s*+\"|\]\s*+\Z))"
)
_XML_PROLOGUE = re.compile(r"\s*+<(?:\?xml\s|!doctype\s)", re.IGNORECASE)
_ROOT_AND_CHILD = re.compile(r"(?:\s|<!--.*?-->)*+<([^\W\d][\w:.-]*+)[^<>]*+>\s*+<", re.DOTALL)
# A line of prose may start and end with these.
_AROUND_PROSE = (BLOCKS - {"html"}) | names("a b em i span strong u")


def refuse_by_extension(file: str) -> None:
    extension = PurePath(file).suffix.lower()
    if extension[1:] in _STRUCTURED:
        raise UsageError(
            f"{file}: {extension} is not supported, and its structure would be lost; "
            f"convert it, or {AS_PLAIN_TEXT}"
        )


def refuse_by_content(text: str, origin: str) -> None:
    """Refuse a text that is plainly JSON or XML."""
    if _JSON.match(text):
        raise UsageError(f"{origin}: it is JSON; use --format json, or {AS_PLAIN_TEXT}")
    if _XML_PROLOGUE.match(text) or _is_one_element(text):
        raise UsageError(
            f"{origin}: it is XML or HTML; name its format with --format, or {AS_PLAIN_TEXT}"
        )


def _is_one_element(text: str) -> bool:
    root = _ROOT_AND_CHILD.match(text)
    if not root or root[1].lower() in _AROUND_PROSE or re.fullmatch(r"g\d+", root[1]):
        return False
    return text.rstrip().endswith(f"</{root[1]}>")
