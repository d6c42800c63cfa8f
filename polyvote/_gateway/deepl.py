"""DeepL's routes for texts. Its documents and glossaries are not served."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from aiohttp import web

from polyvote._documents.results import apply_result
from polyvote._gateway.access import Caller
from polyvote._gateway.bodies import (
    BudgetSpentError,
    MissingKeyError,
    RefusedError,
    UntranslatableError,
    invalid,
    json_response,
)
from polyvote._gateway.deepl_bodies import (
    DeepLCall,
    DeepLError,
    DeepLLanguage,
    DeepLLanguagesCall,
    DeepLTranslation,
    DeepLTranslations,
    DeepLUsage,
)
from polyvote._gateway.reading import checked, checked_texts, read_fields
from polyvote._gateway.route_group import RouteGroup
from polyvote._gateway.translating import Assignment, refuse_if_failed
from polyvote._gateway.xml_text import TagRoles, read_xml_text
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair, canonical, primary_language
from polyvote_text.languages import Language, full_name

PREFIX = "/v2/"
_QUOTA_EXCEEDED = 456
# Clients expect a number here.
_NO_LIMIT = 10**12
# The official clients refuse a plain EN or PT as a target, and others know Chinese only as ZH.
_TARGET_CODES = {
    "en": ("en-US", "en-GB"),
    "pt": ("pt-PT", "pt-BR"),
    "zh": ("zh", "zh-Hans"),
    "zh-Hans": ("zh", "zh-Hans"),
    "zh-CN": ("zh", "zh-Hans"),
    "zh-TW": ("zh-Hant",),
}
_OWN_CODES = {"fil": "tl", "no": "nb"}


@dataclass
class DeepLRoutes(RouteGroup):
    def __post_init__(self) -> None:
        self._characters: Counter[str] = Counter()  # by account

    async def translate(self, request: web.Request) -> web.Response:
        if request.method == "GET":
            self._access.refuse_links(request)
        fields = await read_fields(request)
        caller = self._access.identify(request, fields.get("auth_key"))
        call = checked(fields, DeepLCall)
        texts = checked_texts(call.text, self._access.texts_per_minute)
        self._access.charge(caller, len(texts))

        # As at DeepL, each text is detected by itself.
        distinct = list(dict.fromkeys(texts))
        directions = self._detector.pairs_for_each(
            distinct, call.source_lang, call.target_lang, is_html=bool(call.tag_handling)
        )
        sources: dict[str, str] = {}
        by_pair: dict[Pair | None, list[str]] = defaultdict(list)
        for text, (pair, detected) in zip(distinct, directions, strict=True):
            sources[text] = detected.language if detected else canonical(call.source_lang)
            by_pair[pair].append(text)
        for pair in by_pair:
            self._refuse_another_script(call.target_lang, pair)
        translations: dict[str, str] = {}
        for pair, alike in by_pair.items():
            translated = await self._translated(call, caller, pair, alike)
            translations.update(zip(alike, translated, strict=True))

        self._characters[caller.account] += sum(map(len, texts))
        answers = [
            DeepLTranslation(
                _deepl_code(primary_language(sources[text])),
                translations[text],
                len(text) if call.show_billed_characters else None,
            )
            for text in texts
        ]
        return json_response(DeepLTranslations(answers))

    def _refuse_another_script(self, target: str, pair: Pair | None) -> None:
        """A system for `zh` is the closest to ZH-HANT, but writes simplified characters."""
        served = pair.target if pair else self._languages.listed_as(target)
        script = Language.of(canonical(target)).script
        if served and script and script != Language.of(served).script:
            raise RefusedError(400, f"{target} is not supported")

    async def _translated(
        self, call: DeepLCall, caller: Caller, pair: Pair | None, texts: Sequence[str]
    ) -> list[str]:
        format = "html" if call.tag_handling == "html" else "text"
        assignment = Assignment(caller, pair, call.task, call.domain, format)
        if call.tag_handling == "xml" and pair:
            return await self._translated_xml(assignment, texts, _tag_roles(call))
        return [result.text or "" for result in await self._translator.translate(assignment, texts)]

    async def _translated_xml(
        self, assignment: Assignment, texts: Sequence[str], roles: TagRoles
    ) -> list[str]:
        try:
            passages = [read_xml_text(text, roles) for text in texts]
        except UsageError as error:
            raise invalid(str(error)) from error
        units = [unit for passage in passages for unit in passage.units]
        # Each text has been charged as one.
        self._access.charge(assignment.caller, max(len(units) - len(texts), 0))
        results = await self._translator.translate(assignment, [unit.text for unit in units])
        for unit, result in zip(units, results, strict=True):
            refuse_if_failed(apply_result(unit, result))
        return [passage.written() for passage in passages]

    async def languages(self, request: web.Request) -> web.Response:
        fields = await read_fields(request)
        self._access.identify(request, fields.get("auth_key"))
        if checked(fields, DeepLLanguagesCall).type == "source":
            return json_response(_listing(map(primary_language, self._languages.sources)))
        targets = [pair.target for pair in self._languages.pairs]
        codes = [code for target in targets for code in _TARGET_CODES.get(target, [target])]
        return json_response(_listing(codes, supports_formality=False))

    async def usage(self, request: web.Request) -> web.Response:
        fields = await read_fields(request)
        caller = self._access.identify(request, fields.get("auth_key"))
        return json_response(DeepLUsage(self._characters[caller.account], _NO_LIMIT))


def deepl_refusal(refusal: RefusedError) -> web.Response:
    """Its clients call again after any status from 500, so what cannot succeed gets a lower one."""
    match refusal:
        case MissingKeyError():
            status = 403
        case UntranslatableError():
            status = 400
        case BudgetSpentError():
            status = _QUOTA_EXCEEDED
        case _:
            status = refusal.status
    return json_response(DeepLError(str(refusal)), status)


def _deepl_code(tag: str) -> str:
    return _OWN_CODES.get(tag, tag).upper()


def _listing(codes: Iterable[str], supports_formality: bool | None = None) -> list[DeepLLanguage]:
    names = {_deepl_code(code): full_name(code) for code in codes}
    return [DeepLLanguage(code, names[code], supports_formality) for code in sorted(names)]


def _tag_roles(call: DeepLCall) -> TagRoles:
    return TagRoles(
        _tag_names(call.ignore_tags),
        _tag_names(call.splitting_tags),
        _tag_names(call.non_splitting_tags),
        call.outline_detection,
    )


def _tag_names(given: str | list[str]) -> set[str]:
    joined = given if isinstance(given, str) else ",".join(given)
    return set(joined.replace(",", " ").split())
