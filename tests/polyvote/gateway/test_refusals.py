import gzip
import json
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

CALL = {"q": "a", "source": "en", "target": "fr"}
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize(
    ("fields", "status", "error"),
    [
        ({"q": ""}, 400, "Invalid request: missing q parameter"),
        ({"q": []}, 400, "Invalid request: missing q parameter"),
        ({"source": None}, 400, "Invalid request: missing source parameter"),
        ({"q": ["a", 1]}, 400, "Invalid request: expected str, got int at q[1]"),
        ({"task": "t" * 201}, 400, "Invalid request: expected str of length <= 200 at task"),
        ({"alternatives": "x"}, 400, "Invalid request: alternatives parameter is not a number"),
        ({"format": "pdf"}, 400, "pdf format is not supported"),
        ({"source": "xx"}, 400, "xx is not supported"),
        ({"target": "auto"}, 400, "auto is not supported"),
        ({"q": "Посылка пришла вчера.", "source": "auto"}, 400, "ru is not supported"),
        (
            {"source": "de"},
            400,
            "French (fr) is not available as a target language from German (de)",
        ),
        ({"q": ["a"] * 501}, 400, "Invalid request: request (501) exceeds text limit (500)"),
        ({"q": "ä" * 40000}, 400, "Invalid request: request (80000) exceeds text limit (65536)"),
        ({"q": "a" * 2**20}, 413, "Invalid request: the body is over 1048576 bytes"),
        (
            {"q": "<b>" * 200 + "a", "format": "html"},
            400,
            "Invalid request: it is nested more than 128 deep",
        ),
        ({"q": ["a", "never"]}, 500, "Cannot translate text: no system translated it: it declined"),
        ({"q": "not now"}, 502, "Cannot translate text: no system translated it: it is down"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_have_libretranslates_form(gateway, fields, status, error):
    response = gateway.translate(**CALL | fields)
    assert (response.status_code, response.json()) == (status, {"error": error})


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        (JSON, b"", 400),
        (JSON, b"[]", 400),
        (JSON, b'{"q": "\xff"}', 400),
        (JSON, rb'{"q": "\ud83d", "source": "en", "target": "fr"}', 400),
        (JSON, b'{"q":' + b"[" * 100_000, 400),
        (JSON, [b" " * 2**19] * 3, 413),
        (JSON | {"Content-Encoding": "gzip"}, gzip.compress(b" " * 2**24), 413),
        (JSON | {"Content-Encoding": "gzip"}, b"plain", 400),
        (FORM, b"q=\xff&source=en&target=fr", 400),
        (FORM, b"q=Gr%F6%DFe&source=en&target=fr", 400),
        ({"Content-Type": f"{FORM['Content-Type']}; charset=none"}, b"q=a", 400),
        ({"Content-Type": "multipart/form-data"}, b"a", 400),
        ({"Content-Type": "multipart/form-data; boundary=b"}, b"--b\r\n\r\na\r\n--b--", 400),
    ],
    ids=lambda _: "",
)
def test_a_body_that_cannot_be_read_is_refused(gateway, headers, body, status):
    response = gateway.http.post("/translate", headers=headers, content=body)
    assert (response.status_code, list(response.json())) == (status, ["error"])


def test_a_query_past_the_limit_is_refused_and_stays_out_of_the_log(gateway):
    call = b"POST /translate?api_key=s3cret&q=" + b"a" * 2**20 + b" HTTP/1.1\r\n\r\n"
    with socket.create_connection(("127.0.0.1", gateway.http.base_url.port)) as caller:
        caller.sendall(call)
        assert b" 400 " in caller.recv(100)
    assert "s3cret" not in gateway.log


def test_json_sent_as_a_form_is_told_its_header(gateway):
    response = gateway.http.post("/translate", headers=FORM, content=json.dumps(CALL))
    assert response.status_code == 400
    assert response.json()["error"].endswith("Content-Type: application/json")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["auto", "html"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=1),
    max_leaves=3,
)
NAMES = st.sampled_from([*CALL, "format", "alternatives", "task", "domain", "details", "api_key"])


@given(st.dictionaries(NAMES, VALUES, max_size=2))
def test_no_value_of_a_field_is_the_servers_fault(gateway, fields):
    assert gateway.translate(**CALL | fields).status_code in (200, 400)


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("GET", "/nothing", 404), ("GET", "/translate", 405), ("POST", "/suggest", 403)],
)
def test_other_routes_answer_in_json_too(gateway, method, path, status):
    response = gateway.http.request(method, path)
    assert (response.status_code, list(response.json())) == (status, ["error"])


@pytest.mark.parametrize("route", ["/translate", "/detect"])
def test_only_a_known_key_is_admitted(guarded, route):
    def call(headers=None, **fields):
        response = guarded.http.post(route, json=CALL | fields, headers=headers)
        return response.status_code, response.is_error and response.json()["error"]

    assert call() == (400, "Please contact the server operator to get an API key")
    assert call(api_key="eve") == call(api_key="# The shop") == (403, "Invalid API key")
    assert call(api_key="ann") == call({"Authorization": "Bearer ann"}) == (200, False)


def test_tasks_are_shared_by_one_key_and_pair_and_no_further(guarded):
    def task(key, **fields):
        return guarded.vote(**CALL | fields, api_key=key)["task"]

    assert task("ann") == task("ann", source="en-GB")
    assert task("ann", task="t") == task("ann", task="t", target="zh")
    tasks = [task("ann"), task("bob"), task("ann", target="zh"), task("ann", task="en:fr")]
    tasks += task("ann", task="t"), task("bob", task="t"), task("bob", task=task("ann"))
    assert len(set(tasks)) == len(tasks)
    assert not any("ann" in name or "bob" in name for name in tasks)


def test_the_rate_counts_a_keys_texts_and_not_its_refused_calls(guarded):
    def call(texts, key="hasty"):
        return guarded.translate(["a"] * texts, target="fr", api_key=key)

    assert [call(texts).status_code for texts in (21, 15, 6, 5)] == [400, 200, 429, 200]
    refused = call(1)
    assert refused.json() == {"error": "Slowdown: 20 per 1 minute"}
    assert 1 <= int(refused.headers["Retry-After"]) <= 60
    assert call(1, "ann").status_code == 200


def test_other_sites_pages_may_call_only_with_keys(gateway, guarded):
    def status(**headers):
        return gateway.http.post("/translate", data=CALL, headers=headers).status_code

    assert status(Origin=gateway.url) == status(Origin="moz-extension://1") == 200
    assert status(Origin="https://site.example") == status(Origin="null") == 403
    assert status(Origin="http://site.example", Host="site.example") == 403
    assert "Access-Control-Allow-Origin" not in gateway.http.options("/translate").headers
    assert guarded.http.options("/translate").headers["Access-Control-Allow-Origin"] == "*"
