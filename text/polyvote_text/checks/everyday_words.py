"""Words that begin a greeting, an answer or a label, and hardly ever a name.

A text of a word or two has too few signs by which to tell a name. Left out are words that other
languages have borrowed, such as "OK", "Sorry", "Stop" and "Login".
"""

from polyvote_text.languages import Language

_WORDS = {
    "en": """
        add are can cancel choose close congratulations continue create delete edit enter forgot
        goodbye hello how next please previous remove save search select send settings sign
        thank thanks try welcome what when where why yes your
    """,
    "de": """
        abbrechen bitte danke einstellungen entschuldigung guten gute hallo herzlichen löschen nein
        speichern suchen tschüss vielen warum weiter wie willkommen zurück
    """,
    "es": "adiós bienvenido buenas buenos cancelar gracias guardar hola muchas",
    "fr": "annuler bienvenue bonjour bonsoir enregistrer merci oui pourquoi supprimer",
}
_WORDS_BY_LANGUAGE = {language: frozenset(words.split()) for language, words in _WORDS.items()}
# Where one of those words is the target's too.
_SHARED = {
    "hallo": ("af", "da", "nb", "nl", "nn", "no"),
    "hello": ("fil", "hu", "ms"),
    "cancelar": ("gl", "pt"),
    "guardar": ("gl", "pt"),
    "hola": ("ca",),
}


def must_be_translated(word: str, source: str, target: str) -> bool:
    """The word is in small letters."""
    is_listed = word in _WORDS_BY_LANGUAGE.get(Language.of(source).code, ())
    return is_listed and Language.of(target).code not in _SHARED.get(word, ())
