"""What the bilingual formats, PO and XLIFF, have in common."""

from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import canonical, primary_language


def is_same_language(declared: str, target: str) -> bool:
    return primary_language(canonical(declared.partition("@")[0])) == primary_language(target)


def refuse_other_language(declared: str | None, target: str) -> None:
    """Refuse to add to a file whose translations are declared to be in another language."""
    if declared and not is_same_language(declared, target):
        raise UsageError(f"it holds translations into {declared[:40]}, but --to is {target}")
