import pytest

from tests.support.services import load_system


def libretranslate(batch_limit=1000, char_limit=10_000):
    """Answers with the words and in the order of LibreTranslate 1.9."""

    def answer(call):
        q = call.body["q"]
        texts = q if isinstance(q, list) else [q]
        for size, limit in [(len(texts), batch_limit), *((len(t), char_limit) for t in texts)]:
            if size > limit:
                why = f"request ({size}) exceeds text limit ({limit})"
                return 400, {"error": f"Invalid request: {why}"}
        if "poison" in texts:
            return 500, {"error": "Cannot translate text: no"}
        return 200, {"translatedText": [t.upper() for t in q] if q is texts else q.upper()}

    return answer


def test_texts_go_in_lists_with_the_key(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "s3cret")
    service = serve(libretranslate())
    settings = {"api_key_env": "KEY", "batch_texts": 2, "concurrency": 1}
    translate = load_system(tmp_path, "libretranslate", "en:zh-Hant", url=service.url, **settings)
    assert translate("a", "42", "b", "a ", "c") == ["A", "42", "B", "A ", "C"]
    shared = {"source": "en", "target": "zh-Hant", "format": "text", "api_key": "s3cret"}
    assert [call.body for call in service.calls] == [shared | {"q": q} for q in (["a", "b"], "c")]
    assert service.calls[0].path == "/translate"


def test_the_servers_limits_are_learned_from_its_first_refusals(serve, tmp_path):
    service = serve(libretranslate(batch_limit=3, char_limit=50))
    texts = [f"This is text {n}. " * (n + 1) for n in range(10)]
    translate = load_system(tmp_path, "libretranslate", url=service.url)
    assert translate(*texts) == [text.upper() for text in texts]
    service.calls.clear()
    assert translate(*texts) == [text.upper() for text in texts]
    assert {service.answer(call)[0] for call in service.calls} == {200}


def test_a_list_is_no_longer_than_the_limit_a_minute(serve, tmp_path):
    service = serve(lambda _: (429, {"error": "Slowdown: 100 per 1 day"}))
    settings = {"requests_per_minute": 3, "concurrency": 1}
    load_system(tmp_path, "libretranslate", url=service.url, **settings)(*"abcdef")
    assert [call.body["q"] for call in service.calls] == [["a", "b", "c"]]


def test_a_text_that_the_server_cannot_translate_fails_alone(serve, tmp_path):
    translate = load_system(tmp_path, "libretranslate", url=serve(libretranslate()).url)
    *good, failure = translate(*"abcd", "poison")
    assert (good, failure.code, failure.retryable) == (list("ABCD"), "rejected", False)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ((200, {"translatedText": ["only one"]}), "bad_answer"),
        ((200, {"translatedText": [1, 2]}), "bad_answer"),
        ((200, {"error": "no"}), "bad_answer"),
        ((200, {"translatedText": ["", " "]}), "empty"),
        ((400, {"error": "de is not supported"}), "rejected"),
        ((400, {"error": "Invalid request: request (1) exceeds text limit (0)"}), "rejected"),
        ((400, {"error": "Visit https://example.org to get an API key"}), "unauthorized"),
        ((403, {"error": "Invalid API key"}), "unauthorized"),
    ],
)
def test_an_answer_that_does_not_fit_fails_its_list_in_one_call(serve, tmp_path, answer, code):
    service = serve(lambda _: answer)
    failures = load_system(tmp_path, "libretranslate", url=service.url)("a", "b")
    assert ([failure.code for failure in failures], len(service.calls)) == ([code] * 2, 1)
