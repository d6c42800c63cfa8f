"""The routes of LibreTranslate's API, and the front page."""

import base64
import hashlib
import re
from importlib.resources import files
from typing import TypeVar

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from polyvote._gateway import bodies
from polyvote._gateway.access import Access, Caller
from polyvote._gateway.bodies import DetectCall, RefusedError, TranslateCall
from polyvote._gateway.detection import Detector
from polyvote._gateway.languages import Languages
from polyvote._gateway.openapi import description
from polyvote._gateway.reading import checked, read_fields
from polyvote._gateway.translating import CallTranslator
from polyvote_schemas import limits
from polyvote_text.languages import full_name

_Call = TypeVar("_Call", bound=DetectCall)


def json_response(body: object, status: int = 200) -> web.Response:
    encoded = msgspec.json.encode(body)
    return web.Response(body=encoded, status=status, content_type="application/json")


class Routes:
    def __init__(self, translator: CallTranslator, languages: Languages, access: Access) -> None:
        self._translator = translator
        self._languages = languages
        self._access = access
        self._detector = Detector(languages)

    def table(self) -> list[web.RouteDef]:
        specification = _always(description())
        routes = [
            web.post("/translate", self._translate),
            web.post("/detect", self._detect),
            web.get("/languages", _always(self._languages.listing())),
            web.get("/frontend/settings", _always(self._settings())),
            web.get("/health", _always({"status": "ok"})),
            web.get("/spec", specification),
            web.get("/openapi.json", specification),
            web.post("/suggest", _disabled("Suggestions")),
            web.post("/translate_file", _disabled("Files translation")),
        ]
        # Mastodon adds "/translate" to an address that may end in a slash. LibreTranslate takes it.
        doubled = [web.route(route.method, f"/{route.path}", route.handler) for route in routes]
        return [*routes, *doubled, web.get("/", _front_page())]

    async def _translate(self, request: web.Request) -> web.Response:
        call, caller = await self._admit(request, TranslateCall)
        detected = None
        if call.source.strip().lower() == "auto":
            expected = self._languages.sources_for(call.target)
            detected = self._detector.detect(call.texts, expected, call.format == "html")
        if detected and not detected.confidence and self._languages.listed_as(call.target):
            # A text with no letters is the same in every language.
            pair = None
        else:
            source = detected.language if detected else call.source
            pair = self._languages.pair_for(source, call.target)
        return json_response(await self._translator.translate(call, caller, pair, detected))

    async def _detect(self, request: web.Request) -> web.Response:
        call, _ = await self._admit(request, DetectCall)
        return json_response([self._detector.detect(call.texts, self._languages.sources)])

    async def _admit(self, request: web.Request, kind: type[_Call]) -> tuple[_Call, Caller]:
        fields = await read_fields(request)
        caller = self._access.identify(request, fields.get("api_key"))
        call = checked(fields, kind, min(bodies.TEXTS_PER_CALL, self._access.texts_per_minute))
        self._access.charge(caller, len(call.texts))
        return call, caller

    def _settings(self) -> dict[str, object]:
        """The settings that desktop clients read before they offer to translate."""
        first = self._languages.pairs[0]
        return {
            "charLimit": limits.TEXT_BYTES,
            "frontendTimeout": 500,
            "apiKeys": self._access.needs_key,
            "keyRequired": self._access.needs_key,
            "suggestions": False,
            "filesTranslation": False,
            "supportedFilesFormat": [],
            "language": {
                "source": {"code": first.source, "name": full_name(first.source)},
                "target": {"code": first.target, "name": full_name(first.target)},
            },
        }


def _always(body: object) -> Handler:
    async def respond(_request: web.Request) -> web.Response:
        return json_response(body)

    return respond


def _disabled(feature: str) -> Handler:
    async def refuse(_request: web.Request) -> web.Response:
        raise RefusedError(403, f"{feature} are disabled on this server.")

    return refuse


def _front_page() -> Handler:
    page = files("polyvote._gateway").joinpath("page.html").read_text(encoding="utf-8")
    policy = ["default-src 'none'", "connect-src 'self'", "frame-ancestors 'none'", "img-src data:"]
    for tag, content in re.findall(r"<(script|style)[^>]*>(.*?)</\1>", page, re.DOTALL):
        digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
        policy.append(f"{tag}-src 'sha256-{digest}'")
    headers = {"Content-Security-Policy": "; ".join(policy)}

    async def respond(_request: web.Request) -> web.Response:
        return web.Response(text=page, content_type="text/html", headers=headers)

    return respond
