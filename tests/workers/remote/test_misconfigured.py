"""A system that cannot work must not pass for one that votes."""

import pytest

from tests.support.processes import polyvote
from tests.support.services import completion, load_system, shout, table

UNSUPPORTED = {
    "message": "Unsupported parameter: 'top_p' is not supported with this model.",
    "type": "invalid_request_error",
    "param": "top_p",
    "code": "unsupported_parameter",
}


def test_a_parameter_that_the_model_refuses_is_told_on_standard_error(serve, tmp_path):
    good, bad = serve(shout), serve(lambda _: (400, {"error": UNSUPPORTED}))
    tables = [table(f"good{number}", "openai", url=good.url) for number in (1, 2)]
    tables.append(table("reasoner", "openai", url=bad.url, parameters={"top_p": 0.5}))
    (tmp_path / "polyvote.toml").write_text("".join(tables))
    lines = "".join(f"This is line {number}.\n" for number in range(40)).encode()
    done = polyvote("translate", "--from", "en", "--to", "de", stdin=lines, cwd=tmp_path)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 40)
    assert "reasoner failed on " in done.stderr.splitlines()[-1]
    assert "'top_p' is not supported" in done.stderr.splitlines()[-1]
    assert len(bad.calls) < 20


def test_a_reasoning_model_gets_its_own_name_for_max_tokens(serve, tmp_path):
    message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    refusal = 400, {"error": UNSUPPORTED | {"message": message, "param": "max_tokens"}}
    service = serve(lambda call: refusal if "max_tokens" in call.body else shout(call))
    translate = load_system(tmp_path, "openai", url=service.url, parameters={"max_tokens": 99})
    assert translate("one") + translate("two") == ["ONE", "TWO"]
    assert [call.body.get("max_completion_tokens") for call in service.calls] == [None, 99, 99]


def test_a_language_that_libretranslate_lacks_is_its_fault(serve, tmp_path, caplog):
    service = serve(lambda _: (400, {"error": "de is not supported"}))
    [failure] = load_system(tmp_path, "libretranslate", url=service.url)("one")
    assert (failure.retryable, "de is not supported" in caplog.text) == (True, True)


def test_a_model_that_the_key_may_not_use_is_named(serve, tmp_path, caplog):
    error = {"message": "Project `p` does not have access to model `m`", "code": "model_not_found"}
    service = serve(lambda _: (403, {"error": error}))
    [failure] = load_system(tmp_path, "openai", url=service.url)("one")
    assert (failure.code, "access to model `m`" in caplog.text) == ("rejected", True)


@pytest.mark.parametrize(
    ("engine", "answer"),
    [
        ("openai", completion("<think>Hm.</think>")),
        ("libretranslate", (200, {"translatedText": ""})),
    ],
)
def test_a_service_that_only_answers_with_no_text_is_logged(
    serve, tmp_path, caplog, engine, answer
):
    translate = load_system(tmp_path, engine, url=serve(lambda _: answer).url)
    assert [translate(text)[0].code for text in "abc"] == ["empty"] * 3
    assert "fails: empty" in caplog.text


def test_a_bare_500_halves_a_list_until_its_text_fails_alone(serve, tmp_path):
    def answer(call):
        q = call.body["q"]
        if "poison" in q:
            return 500, b"<!doctype html><title>500 Internal Server Error</title>"
        return 200, {"translatedText": q.upper() if isinstance(q, str) else list(map(str.upper, q))}

    translate = load_system(tmp_path, "libretranslate", url=serve(answer).url, retries=1)
    outcomes = translate(*"abcdefg", "poison", *"hijklmn")
    failure = outcomes.pop(7)
    assert (outcomes, failure.code) == (list("ABCDEFGHIJKLMN"), "rejected")


def test_a_service_that_answers_every_call_with_500_is_soon_given_up(serve, tmp_path):
    service = serve(lambda _: (500, b""))
    texts = [f"Text {number}" for number in range(160)]
    failures = load_system(tmp_path, "libretranslate", url=service.url, retries=0)(*texts)
    assert {(failure.code, failure.retryable) for failure in failures} == {("unavailable", True)}
    assert len(service.calls) < len(texts)
