"""The four corpora of Mino et al.'s Table 3, made from different articles of one newswire."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from random import Random

from benchmarks.papers import steps
from benchmarks.papers.articles import BilingualArticle, edited, unseen_articles
from polyvote._corpus.alignment import align
from polyvote._corpus.encoder import Encoder
from polyvote_schemas.languages import Pair

_REVERSE = Pair("de", "en")
# As in the paper, NS is text as a news desk writes it, and CE is content-equivalent translation.
CORPORA: dict[str, dict[str, object]] = {
    "CE": {"source_style": "NS", "target_style": "CE"},
    "AA": {"source_style": "NS", "target_style": "NS", "aligned_automatically": True},
    "by-CE": {"target_style": "NS", "back_translated_by": "CE-NMT", "adapted_to": "CE"},
    "by-AA": {"target_style": "NS", "back_translated_by": "AA-NMT", "adapted_to": "AA"},
}


def files_of(corpus: str, pair: Pair = steps.PAIR) -> dict[str, str]:
    """As a recipe in the models folder names them."""
    return {side: f"../data/{corpus}.{language}" for side, language in pair._asdict().items()}


def build(arguments: Namespace) -> None:
    data, size = arguments.work / "data", arguments.articles
    articles = unseen_articles(arguments.corpora)
    if len(articles) < 4 * size:
        raise SystemExit(f"--articles: the most is {len(articles) // 4}")
    clean, noisy, monolingual, rest = (
        articles[quarter * size : (quarter + 1) * size] for quarter in range(4)
    )
    background = [sentence for article in rest for sentence in article.german]
    random = Random(0)
    noisy = [
        BilingualArticle(english, edited(german, background, random)) for english, german in noisy
    ]
    german = [
        line for article in monolingual for line in edited(article.german, background, random)
    ]

    _write(data, "CE", (pair for article in clean for pair in zip(*article, strict=True)))
    if not (data / "AA.de").exists():
        encoder = Encoder()
        aligned = (pair for article in noisy for pair in align(*article, steps.PAIR, encoder))
        _write(data, "AA", ((pair.source, pair.target) for pair in aligned))
    for corpus in ("CE", "AA"):
        steps.write_lines(data / f"by-{corpus}.de", german)
        path = data / f"by-{corpus}.en"
        if not path.exists():
            engine = steps.engine_for(_back_translator(corpus, arguments), pair=_REVERSE)
            steps.decode(engine, german, path, _REVERSE)


def _back_translator(corpus: str, arguments: Namespace) -> Path:
    recipe = arguments.work / "models" / f"{corpus}-NMT.toml"
    training = {key: getattr(arguments, key) for key in ("epochs", "learning_rate")}
    training["model"] = arguments.reverse_model
    corpora = {corpus: files_of(corpus, _REVERSE)}
    return steps.trained(recipe, str(_REVERSE), "none", corpora, training).ctranslate2


def _write(data: Path, corpus: str, pairs: Iterable[tuple[str, ...]]) -> None:
    for language, lines in zip(steps.PAIR, zip(*pairs, strict=True), strict=True):
        steps.write_lines(data / f"{corpus}.{language}", lines)
