"""The tags of a corpus under each scheme: sections 3.2 and 3.4, and Table 4, of Mino et al."""

from polyvote._corpus.recipe import Recipe, Scheme


def tags_of(recipe: Recipe, name: str, scheme: Scheme | None = None) -> tuple[str, ...]:
    """The tags that go before each source text of the corpus. `scheme` overrides the recipe's."""
    return tuple(f"<{tag_name}>" for tag_name in _tag_names(recipe, name, scheme or recipe.scheme))


def _tag_names(recipe: Recipe, name: str, scheme: Scheme) -> list[str]:
    corpus = recipe.corpora[name]
    domain = corpus.adapted_to or name
    match scheme:
        case "none":
            return []
        case "single-tag":  # Kobus et al. (2017)
            return [domain]
        case "single-tag-bt":  # Vaibhav et al. (2019)
            return [f"BT-{domain}" if corpus.is_back_translated else domain]
        case "two-types":  # Berard et al. (2019)
            return ["BT", domain] if corpus.is_back_translated else [domain]
        case "multi-tag":
            origin = recipe.corpora[domain]
            # Table 4 gives back-translations the style of the text that their translator learned
            # to read, which is the target side of its corpus: <CE-S> from CE, <NS-S> from AA.
            source_style = origin.target_style if corpus.adapted_to else corpus.source_style
            return [
                f"{source_style or domain}-S",
                f"{corpus.target_style or name}-T",
                "BT" if corpus.is_back_translated else "NO-BT",
                "AN" if origin.aligned_automatically else "NO-AN",
            ]
