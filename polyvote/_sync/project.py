"""Which files a run has, and where the translation of each goes."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from babel import localedata

from polyvote._documents.formats import EXTENSIONS, known_format_of
from polyvote_schemas.errors import UsageError

LANGUAGE = "{lang}"
_TWO_LETTER_TAG = re.compile(r"([a-z]{2})(?:[-_][A-Za-z0-9]{2,4})*")


class Project:
    """`pattern` names a file, or a folder if `source` is one."""

    def __init__(self, source: Path, pattern: str, languages: Collection[str]) -> None:
        if not source.exists():
            raise UsageError(f"{source}: No such file or directory")
        if LANGUAGE not in pattern and len(languages) > 1:
            raise UsageError(f"-o needs {LANGUAGE} for several languages, as in '{LANGUAGE}.json'")
        if unknown := re.search(r"\{(?!lang\})[^{}]*\}", pattern):
            raise UsageError(f"-o: {unknown[0]} means nothing here; only {LANGUAGE} does")
        if source.is_dir() and known_format_of(pattern):
            raise UsageError(f"-o: {source} is a folder, so name one, as in 'out/{LANGUAGE}'")
        self.source = source
        self._pattern = pattern
        self._languages = languages
        for language in languages:
            if self._place_for(language).resolve() == source.resolve():
                raise UsageError(f"-o: the translation into {language} would replace {source}")

    @property
    def record_folder(self) -> Path:
        """The innermost folder that holds every language's translations."""
        if LANGUAGE not in self._pattern:
            return Path(self._pattern).parent
        return Path(self._pattern.partition(LANGUAGE)[0] + LANGUAGE).parent

    @property
    def places(self) -> list[Path]:
        """The source, and where each language goes."""
        return [self.source, *map(self._place_for, self._languages)]

    def would_take_in(self, path: Path) -> bool:
        """Whether a file there would be, or would replace, a document of one of the folders."""
        folders = {place.resolve() for place in self.places}
        is_inside = self.source.is_dir() and not folders.isdisjoint(path.resolve().parents)
        return is_inside and known_format_of(path.name) is not None

    def target_of(self, source: Path, language: str) -> Path:
        place = self._place_for(language)
        if self.source.is_dir():
            target = place / source.relative_to(self.source)
        elif self._pattern.endswith("/") or place.is_dir():
            target = place / source.name
        else:
            return place
        return target.with_suffix(".po") if target.suffix.lower() == ".pot" else target

    def sources(self, format: str | None, other_languages: Collection[str]) -> list[Path]:
        """Of a folder: the files in a known format, less hidden ones and translations."""
        if not self.source.is_dir():
            return [self.source]
        extensions = EXTENSIONS[format] if format else sum(EXTENSIONS.values(), ())
        files = self._files_in(self.source, {*self._languages, *other_languages})
        if found := [file for file in files if file.suffix.lower() in extensions]:
            return found
        raise UsageError(f"{self.source}: it has no file in a format that polyvote reads")

    def _files_in(self, folder: Path, languages: Collection[str]) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            # Word keeps a lock file, such as ~$plan.docx, beside one that is open.
            if path.name.startswith((".", "~$")) or self._is_translation(path, languages):
                continue
            if not path.is_dir():
                yield path
            elif not path.is_symlink():
                yield from self._files_in(path, languages)

    def _is_translation(self, path: Path, languages: Collection[str]) -> bool:
        """Whether this is where the pattern puts one of these languages, or plainly another."""
        parts = map(re.escape, str(Path(self._pattern).resolve()).split(LANGUAGE))
        found = re.fullmatch("([^/]+)".join(parts), str(path.resolve()))
        if not found or not found.groups() or found[1] in languages:
            return found is not None
        tag = _TWO_LETTER_TAG.fullmatch(found[1])
        return tag is not None and localedata.exists(tag[1])

    def _place_for(self, language: str) -> Path:
        return Path(self._pattern.replace(LANGUAGE, language))
