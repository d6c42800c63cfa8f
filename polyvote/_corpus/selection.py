"""Which articles are worth a translator's time (Mino et al., section 2.2.1)."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from itertools import chain
from typing import NamedTuple

from polyvote._corpus.articles import Article
from polyvote._corpus.documents import digest, sentences_of
from polyvote._corpus.keywords import KeywordIndex, TermRarity
from polyvote_schemas.errors import UsageError

# Called for each pass over a collection, so that none is held in memory.
Articles = Callable[[], Iterable[Article]]


class Criteria(NamedTuple):
    language: str
    since: date | None
    until: date | None
    sentences: range
    similarity: float


class Chosen(NamedTuple):
    name: str
    day: date | None
    sentences: int
    similarity: float | None


def select(
    candidates: Articles, translated: Articles | None, criteria: Criteria
) -> tuple[list[Chosen], Counter[str]]:
    """The chosen articles, the most similar first, and how many were left out for each reason."""
    similarity_of = _similarity_to(translated, candidates) if translated else None
    seen = {_digest(article) for article in translated()} if translated else set()
    chosen: list[Chosen] = []
    left_out: Counter[str] = Counter()
    for article in candidates():
        if not _is_in_period(article, criteria):
            left_out["outside the period"] += 1
            continue
        sentences = len(sentences_of(article.text, criteria.language))
        if sentences not in criteria.sentences:
            left_out["too short or too long"] += 1
            continue
        similarity = similarity_of(article.text) if similarity_of else None
        article_digest = _digest(article)
        if article_digest in seen:
            left_out["repeated or already translated"] += 1
        elif similarity is not None and similarity < criteria.similarity:
            left_out["on other topics"] += 1
        else:
            seen.add(article_digest)
            chosen.append(Chosen(article.name, article.day, sentences, similarity))
    return sorted(chosen, key=lambda article: -(article.similarity or 0)), left_out


def _similarity_to(translated: Articles, candidates: Articles) -> Callable[[str], float]:
    """A function that tells how close a text's keywords are to a translated article's."""
    if not any(article.text.strip() for article in translated()):
        raise UsageError("--translated: has no articles")
    rarity = TermRarity(article.text for article in chain(translated(), candidates()))
    index = KeywordIndex(rarity.keywords(article.text) for article in translated())
    return lambda text: index.similarity(rarity.keywords(text))


def _is_in_period(article: Article, criteria: Criteria) -> bool:
    if not (criteria.since or criteria.until):
        return True
    if article.day is None:
        raise UsageError(
            f"{article.name}: has no date with the year first, such as 2018-03-31, in a file's "
            'path or a record\'s "date"; --since and --until need one'
        )
    return (criteria.since or date.min) <= article.day <= (criteria.until or date.max)


def _digest(article: Article) -> bytes:
    """A hash that is the same however the article is spaced or wrapped."""
    return digest("".join(article.text.split()))
