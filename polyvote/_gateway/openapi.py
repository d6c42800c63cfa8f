"""The OpenAPI description, made from the same structures that calls are checked against."""

from importlib.metadata import version
from typing import Any

import msgspec

from polyvote._gateway import bodies

_CALL_TYPES = ("application/json", "application/x-www-form-urlencoded", "multipart/form-data")
_CALL_ERRORS = {
    "400": "A field is missing, wrong or past a limit, or the key is missing.",
    "403": "The key is not known, or a page of another site calls a gateway that has no keys.",
    "408": "The body did not arrive in time.",
    "413": "The body is too large.",
    "429": "The rate limit is used up. See Retry-After.",
}
_TRANSLATION_ERRORS = {
    "500": "No system can translate one of the texts.",
    "502": "No system answers now, or the broker refused. See Retry-After.",
    "503": "The gateway is busy. See Retry-After.",
    "504": "No translation came in time.",
}


def _json_response(why: str, schema: object) -> dict[str, Any]:
    return {"description": why, "content": {"application/json": {"schema": schema}}}


def description() -> dict[str, Any]:
    kinds = (
        bodies.TranslateCall,
        bodies.Translation,
        bodies.Translations,
        bodies.DetectCall,
        list[bodies.Detection],
        list[bodies.OfferedLanguage],
        bodies.Error,
    )
    template = "#/components/schemas/{name}"
    references, schemas = msgspec.json.schema_components(kinds, ref_template=template)
    translate, one, several, detect, detections, languages, error = references

    def operation(summary: str, answer: object, errors: dict[str, str]) -> dict[str, Any]:
        responses = {"200": _json_response("Done.", answer)}
        for status, why in errors.items():
            responses[status] = _json_response(why, error)
        return {"summary": summary, "responses": responses}

    def get(summary: str, answer: object) -> dict[str, Any]:
        return {"get": operation(summary, answer, {})}

    def post(summary: str, call: object, answer: object, errors: dict[str, str]) -> dict[str, Any]:
        body = {"required": True, "content": {kind: {"schema": call} for kind in _CALL_TYPES}}
        taken = {"requestBody": body, "security": [{}, {"bearer": []}]}
        return {"post": operation(summary, answer, _CALL_ERRORS | errors) | taken}

    return {
        "openapi": "3.1.0",
        "info": {"title": "polyvote gateway", "version": version("polyvote")},
        "paths": {
            "/translate": post(
                "Translate by a vote.", translate, {"oneOf": [one, several]}, _TRANSLATION_ERRORS
            ),
            "/detect": post("Detect the language.", detect, detections, {}),
            "/languages": get("List the languages.", languages),
            "/frontend/settings": get("Limits, and whether a key is needed.", {"type": "object"}),
            "/health": get("Answers while the gateway serves.", {"type": "object"}),
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }
