"""News articles, and an editor who makes their translations cease to be content-equivalent."""

import re
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.ntrex import read_articles
from benchmarks.papers.steps import read_lines

_SENTENCE_OMITTED = _SENTENCE_ADDED = 0.1
_CLAUSE_OMITTED = _CLAUSE_ADDED = 0.4
_CLAUSE_WORDS = 3


class BilingualArticle(NamedTuple):
    english: list[str]
    german: list[str]


def unseen_articles(corpora: Path) -> list[BilingualArticle]:
    """Those that share no line with the news test and dev sets, in a fixed random order."""
    sides = (read_articles(corpora / "articles", language) for language in ("en", "de"))
    articles = [BilingualArticle(*map(_single_spaced, both)) for both in zip(*sides, strict=True)]
    news = corpora / "en-de" / "news"
    held_out = {*read_lines(news / "test.en"), *read_lines(news / "dev.en")}
    unseen = [article for article in articles if held_out.isdisjoint(article.english)]
    return Random(0).sample(unseen, len(unseen))


def _single_spaced(lines: list[str]) -> list[str]:
    return [" ".join(line.split()) for line in lines]


def edited(sentences: list[str], background: list[str], random: Random) -> list[str]:
    """Omit clauses and sentences, and add others from the `background` sentences."""
    spare = [clause for sentence in background for clause in _clauses(sentence)[0][1:]]
    spare = [clause for clause in spare if len(clause.split()) >= _CLAUSE_WORDS]
    written = []
    for sentence in sentences:
        clauses, end = _clauses(sentence)
        if len(clauses) > 1 and random.random() < _CLAUSE_OMITTED:
            del clauses[random.randrange(1, len(clauses))]
        if random.random() < _CLAUSE_ADDED:
            clauses.append(random.choice(spare))
        if random.random() >= _SENTENCE_OMITTED:
            written.append(", ".join(clauses) + end)
        if random.random() < _SENTENCE_ADDED:
            written.append(random.choice(background))
    return written


def _clauses(sentence: str) -> tuple[list[str], str]:
    """German sets its clauses off with commas. The second value is the closing punctuation."""
    body = re.sub(r"[.!?“”\"]+$", "", sentence)
    return body.split(", "), sentence[len(body) :]
