"""What must not change, as patterns. Each is bounded, so that a search takes linear time."""

import re

import regex

from polyvote_text.markup.addresses import EMAIL, URL

# Any letter, since C, Go, Qt and strftime between them use nearly all.
_CONVERSION = r"""
    (?:[-+\#0]|'(?=[\d.]*l*[diuf]\b)){0,3} (?:\d{1,3}|\*)? (?:\.(?:\d{1,3}|\*))?
    (?:(?:hh?|ll?|[zjtL])[diufgxXons]|[A-Za-z@]|<PRI\w{1,12}>)
"""
# Symfony's %count%, Windows's %TEMP%, Drupal's %name and Apple's %#@files@.
_NAMED = r"%(?:[A-Za-z_]\w{2,63}+%(?![\w%(])|[a-z_]{4,64}+|(?:\d{1,2}\$)?\#@\w{1,64}+@)"
# By number, or by name as in Python and Ruby.
_ARGUMENT = r"\d{1,2}\$ | \([\w.]{1,64}\) | (?<!\d%)<(?!PRI|[gx]\d)\w{3,64}>"
# Not the middle of 20%off or 20 %-Marke.
_PRINTF = rf"""
    %% | (?!(?<=\d)%(?![sd])[-+]?\p{{L}}{{2}} | %-\p{{L}}{{4}})
    (?:{_NAMED} | %(?:{_ARGUMENT})?{_CONVERSION} | %L?\d(?!\d))
"""
_BRACES = r"""
    \{\{\{?[^{}\n]{1,200}\}\}\}? | \{%[^{}\n]{1,200}%\}
    | [$%\#]?\{[ ]?[\w.$\[\]-]{0,64}+[ ]?(?:[,:!][^{}\n]{0,100})?\}
"""
_VARIABLE = r"""
    (?<![A-Za-z0-9$])\$[A-Za-z_][A-Za-z0-9_]{0,64}\$?
    | (?<![\p{Latin}\d:)\]]):[a-z][a-z0-9_]{1,64}+:?
"""
_DATE_FORMAT = r"(?<![A-Za-z])(?:(?:YYYY|yyyy|YY|yy|MM|mm|DD|dd)(?:[-/.](?=[YMDymd]))?){3}"
_ESCAPE = r"&(?:[A-Za-z]{2,31}\d{0,2}|\#\d{1,7}|\#[xX][0-9A-Fa-f]{1,6});|(?<![:\\])\\[nrt]"
# An ICU choice's messages may hold braces in their turn, to a fixed depth.
_MESSAGE = r"[^{}]*+"
for _depth in range(8):
    _MESSAGE = rf"(?:[^{{}}]++|\{{{_MESSAGE}\}})*+"
_CHOICE = rf"""
    \{{\s*+\w++\s*+,\s*+(?:plural|selectordinal|select)\s*+,(?:\s*+offset:\s*+\d++)?
    (?:\s*+(?P<case>=?[\w.-]++)\s*+\{{(?P<branch>{_MESSAGE})\}})++\s*+\}}
"""

_ATTRIBUTE = r"""\s++[\w:@.-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))?"""
_TAG = rf"""
    </?(?P<name>[A-Za-z][\w:.-]{{0,64}}+|\d{{1,3}})(?:{_ATTRIBUTE})*+\s*+/?>
    | \[/?(?P<name>b|i|u|s|url|color|code|img|size|font|quote|center|kbd)(?:=[^\[\]\n]{{1,500}})?\]
"""
_CODE = r"""
    <(?P<code>code|kbd)>[^<>\n]{1,200}+</(?P=code)>
    | \[(?P<code>code|kbd)\][^\[\]\n]{1,200}+\[/(?P=code)\]
    | (?<![\p{Latin}`])`[^\s`][^`\n]{0,200}+`(?![\p{Latin}`])
    | (?<![\p{Latin}\d.,!?-])--[a-z](?:-?[a-z0-9]){1,64}+
"""
# A folder's name may have spaces, but the last step is taken to end at one.
_WINDOWS_PATH = r"""
    (?<![A-Za-z0-9\\])(?:[A-Z]:|\\\\[A-Za-z][A-Za-z0-9.-]{1,63}+)\\
    (?:[A-Za-z0-9_$.-]{1,100}+(?:[ ][A-Z(][A-Za-z0-9()]{0,30}+){0,2}\\){0,30}+
    (?:[A-Za-z0-9_$*-]{1,100}+(?:\.[A-Za-z0-9]{1,10}+){0,3})?
"""
# As Mastodon writes a hashtag or a mention.
_MARKED_NAME = r"(?<![A-Za-z0-9])[\#@]<(?P<around>span|g\d{1,6})>\w{1,100}+</(?P=around)>"
# Laravel, Symfony and vue-i18n put a bar between a plural's forms, and may give each its range.
_RANGE = r"""
    (?:\{\d{1,9}(?:,[ ]?\d{1,9}){0,20}\}
    | [\[\]](?:-?\d{1,9}|-Inf|\*),[ ]?(?:\d{1,9}|\+?Inf|\*)[\[\]])
"""
# Not a danda that was typed as a bar.
_BETWEEN_FORMS = rf"""
    \A{_RANGE}(?=[^|]{{1,1000}}+\|(?:[ ](?!\{{))?{_RANGE}) | \|(?:[ ](?!\{{))?{_RANGE}
    | (?!(?<=[\u0900-\u0b7f])\|\s)\|++(?!\s*+\Z)
"""
# Java and ICU quote a brace that is to be shown.
_QUOTED_BRACE = r"'(?:\{\{?|\}\}?)'"
# vue-i18n's linked messages, such as @:nav.home and @.lower:{'nav.home'}, and its escapes.
_VUE_LITERAL = r"\{[ ]{0,8}+'(?:[^'\\\n]|\\.){0,200}+'[ ]{0,8}+\}"
VUE_LINK = (
    r"@(?:\.\w{1,64}+)?:(?:[\w./\[\]-]{0,200}[\w\]]|\([^\s()]{1,200}+\)"
    rf"|\{{[ ]?[\w$-]{{1,64}}+[ ]?\}}|{_VUE_LITERAL})"
)
_VUE_ESCAPE = r"\\[@|]|\\\{[^{}\\\n]{0,200}+\\\}"
_VUE_EMAIL = r"(?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]{1,64}+(?:\{'@'\}|\\@)(?:\.?[A-Za-z0-9-]){1,200}+"
VUE_SYNTAX = re.compile(f"{VUE_LINK}|{_VUE_EMAIL}|{_VUE_LITERAL}|{_VUE_ESCAPE}")

_PICTURE = r"\p{ExtPict}[\p{Emoji_Modifier}\ufe0e\ufe0f\U000e0020-\U000e007f]*+"
_EMOJI = rf"{_PICTURE}(?:\u200d{_PICTURE})*+|\p{{Regional_Indicator}}{{2}}|[0-9\#*]\ufe0f?\u20e3"

# What Weblate sends in place of a placeholder.
_WEBLATE_MARK = r"\[X\d{1,6}X\]"
# Nothing starts at a space or inside a word, which spares most places all the other tests.
AT_AN_EDGE = r"(?![ ]|(?<=[A-Za-z])[A-Za-z])"
# Nor does any of these start with a plain word, unless that may be a date's format.
_PLAIN_WORD = r"(?![YMDymd]{2})[A-Za-z]++[ ,]"
PROTECTED = regex.compile(
    rf"""{AT_AN_EDGE} (?!{_PLAIN_WORD}) (?:
    {_CODE} | (?P<tag>{_TAG}) | (?P<choice>{_CHOICE}) | (?P<emoji>{_EMOJI})
    | (?P<bar>{_BETWEEN_FORMS})
    | {URL} | {EMAIL} | {_PRINTF} | {_BRACES} | {_VARIABLE} | {_ESCAPE} | {_DATE_FORMAT}
    | {_WEBLATE_MARK} | {_WINDOWS_PATH} | {_MARKED_NAME} | {_QUOTED_BRACE} | {VUE_SYNTAX.pattern}
    )""",
    regex.VERBOSE,
)
# Not those of prose, as in "Note: 5% & $3".
_SIGN = re.compile(r"[%{}<\[$&\\@:/`|*_~](?!(?<=[%&:]) |(?<=\$)\d)")
_MAYBE_A_PICTURE = re.compile("[©®\u203c-\U0001ffff]")
_PART_OF_A_PICTURE = regex.compile(r"[\u20e3\p{ExtPict}\p{Regional_Indicator}]")
# Arguments that a program fills in by their order.
SEQUENTIAL = regex.compile(
    rf"%% | (?:{_NAMED})(*SKIP)(*FAIL) | %{_CONVERSION} | \{{(?:[:!][^{{}}]*)?\}}", regex.VERBOSE
)
# Placeholders that stand for a count.
NUMERIC = regex.compile(
    r"#|%(?![a-z_]{4}).*[diufn]|\W+(?:n|\w*(?:[Cc]ount|[Nn]um|[Tt]otal)\w*|\w+, *number[^{}]*)\W+"
)


def is_suspect(text: str) -> bool:
    """Whether `PROTECTED` may find anything. Most texts need no closer look."""
    if _SIGN.search(text) or "www." in text or "YY" in text or "yy" in text or "--" in text:
        return True
    return bool(_MAYBE_A_PICTURE.search(text) and _PART_OF_A_PICTURE.search(text))
