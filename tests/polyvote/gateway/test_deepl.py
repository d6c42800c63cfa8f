"""DeepL's API, called by its official client."""

import random

import deepl
import pytest

from polyvote._gateway.detection import Detector
from polyvote._gateway.languages import Languages
from polyvote._gateway.xml_text import TagRoles, read_xml_text
from polyvote_schemas.languages import Pair
from tests.support.gateway import Gateway
from tests.support.services import load_system, table

FRENCH = "Le colis est arrivé hier, mais il était vide."
ENGLISH = "The parcel came yesterday, but it was empty."


@pytest.fixture
def client(gateway):
    return deepl.DeepLClient("any", server_url=gateway.url)


def test_texts_are_translated_and_counted(gateway):
    client = deepl.DeepLClient("counted", server_url=gateway.url)
    before = client.get_usage().character.count
    results = client.translate_text(
        ["Fish & chips", "", "Fish & chips"], source_lang="EN", target_lang="FR"
    )
    assert [each.text for each in results] == ["en>fr Fish & chips", "", "en>fr Fish & chips"]
    assert (results[0].detected_source_lang, results[0].billed_characters) == ("EN", 12)
    usage = client.get_usage()
    assert (usage.character.count - before, usage.any_limit_reached) == (24, False)


def test_each_text_is_detected_by_itself(client):
    texts = [FRENCH, "A encomenda chegou ontem, mas estava vazia.", ENGLISH]
    results = client.translate_text(texts, target_lang="EN-GB")
    assert [(each.detected_source_lang, each.text) for each in results] == [
        ("FR", f"fr>en {FRENCH}"),
        ("PT", f"pt-BR>en {texts[1]}"),
        ("EN", ENGLISH),
    ]


@pytest.mark.parametrize("label", ["Edit", "José García", "Nokia Oyj"])
def test_a_label_that_fits_many_languages_is_taken_for_one_that_can_be_translated(label):
    detector = Detector(Languages([Pair("en", "de")]))
    assert detector.pair_for([label], "auto", "DE").pair == ("en", "de")


def test_labels_lean_to_the_language_of_their_call():
    detector = Detector(Languages([Pair("en", "de"), Pair("fr", "de"), Pair("de", "en")]))
    texts = ["Save", "Edit", "Error message", "Message sent", "Log out", ENGLISH, "Merci à vous"]
    directions = detector.pairs_for_each(texts, "auto", "DE")
    assert [each.pair.source for each in directions] == [*["en"] * 6, "fr"]


@pytest.mark.parametrize(
    ("options", "text", "translation"),
    [
        (
            {"tag_handling": "html"},
            '<p>A <b>cat</b></p><p translate="no">A dog</p>',
            '<p>en&gt;fr A <b>cat</b></p><p translate="no">A dog</p>',
        ),
        (
            {"tag_handling": "xml", "ignore_tags": "keep"},
            '<a><t>Tom &amp; <x id="0"></x></t><t>Go <keep>on</keep></t></a>',
            '<a><t>en&gt;fr Tom &amp; <x id="0"></x></t><t>en&gt;fr Go <keep>on</keep></t></a>',
        ),
        (
            {"tag_handling": "xml", "splitting_tags": ["s"]},
            "One <s>two</s>",
            "en&gt;fr One <s>en&gt;fr two</s>",
        ),
        (
            {"formality": "more", "context": "A shop", "split_sentences": "off", "glossary": "g"},
            "Hello",
            "en>fr Hello",
        ),
    ],
)
def test_options(client, options, text, translation):
    result = client.translate_text(text, source_lang="EN", target_lang="FR", **options)
    assert result.text == translation


def test_a_form_may_name_its_tags_one_by_one(gateway):
    text = "<a>One</a><b>Two</b><c>Three</c>"
    fields = {"text": text, "source_lang": "EN", "target_lang": "FR", "tag_handling": "xml"}
    answer = gateway.http.post("/v2/translate", data=fields | {"ignore_tags": ["a", "b"]}).json()
    assert answer["translations"][0]["text"] == text.replace("Three", "en&gt;fr Three")


def test_every_listed_language_is_one_that_the_client_can_ask_for(client):
    assert [each.code for each in client.get_source_languages()] == ["EN", "FR", "PT", "ZH"]
    targets = [each.code for each in client.get_target_languages()]
    assert targets == ["DE", "EN-GB", "EN-US", "FR", "PT-BR", "ZH", "ZH-HANS", "ZH-HANT"]
    made = [client.translate_text("a", source_lang="EN", target_lang=to).text for to in targets[1:]]
    assert made == [
        "a",
        "a",
        *(f"en>{to} a" for to in ("fr", "pt-BR", "zh-Hans", "zh-Hans", "zh-Hant")),
    ]
    assert client.get_glossary_languages() == []


def test_languages_have_deepls_codes_and_no_script_stands_for_another(systems):
    ecosystem = systems.path.with_name("codes.toml")
    pairs = ["no:en", "fil:en", "en:no", "en:zh", "zh:en"]
    ecosystem.write_text(table("marker", "python", pairs, factory="marker.py:Marker"))
    with Gateway(ecosystem) as gateway:
        client = deepl.DeepLClient("any", server_url=gateway.url)
        assert [each.code for each in client.get_source_languages()] == ["EN", "NB", "TL", "ZH"]
        result = client.translate_text("Pakken kom i går, men den var tom.", target_lang="EN-US")
        assert result.detected_source_lang == "NB"
        assert client.translate_text("a", source_lang="EN", target_lang="NB").text == "en>no a"
        for source in ("EN", "ZH"):
            with pytest.raises(deepl.DeepLException, match="ZH-HANT is not supported"):
                client.translate_text("a", source_lang=source, target_lang="ZH-HANT")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Hello", {"target_lang": "JA"}, "JA is not supported"),
        ("never", {}, "it declined"),
        ("Hello", {"tag_handling": "rtf"}, "tag_handling"),
        ("<a>" * 200 + "Hello", {"tag_handling": "xml"}, "nested more than 128"),
    ],
)
def test_what_cannot_succeed_is_a_bad_request_which_is_not_repeated(client, text, options, message):
    with pytest.raises(deepl.DeepLException, match=f"Bad request, message: .*{message}"):
        client.translate_text(text, **{"source_lang": "EN", "target_lang": "FR"} | options)


def test_a_key_is_needed_on_every_route(guarded):
    stranger = deepl.DeepLClient("eve", server_url=guarded.url)
    for call in (stranger.get_usage, stranger.get_source_languages):
        with pytest.raises(deepl.AuthorizationException):
            call()
    fields = {"text": ["One", "Two"], "source_lang": "en", "target_lang": "fr"}
    refused = guarded.http.post("/v2/translate", data=fields)
    assert (refused.status_code, list(refused.json())) == (403, ["message"])
    answer = guarded.http.get("/v2/translate", params=fields | {"auth_key": "bob"}).json()
    assert [each["text"] for each in answer["translations"]] == ["en>fr One", "en>fr Two"]


def test_a_link_on_another_site_cannot_translate(gateway):
    fields = {"text": "One", "target_lang": "fr"}
    browser = {"User-Agent": "Mozilla/5.0"}
    assert gateway.http.get("/v2/translate", params=fields, headers=browser).status_code == 403


def test_our_engine_can_use_our_gateway(guarded, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "bob")
    translate = load_system(tmp_path, "deepl", "en:fr", url=guarded.url, api_key_env="KEY")
    *translations, failure = translate("One", "Two", "never")
    assert (translations, failure.code) == (["en>fr One", "en>fr Two"], "rejected")


def test_untranslated_xml_keeps_its_bytes():
    parts = ["<a>", "</a>", "<b c='>'>", "</b>", "<x/>", "word ", "&amp;", "&z;", "\n", "<", "<!--"]
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices(parts, k=chance.randrange(12)))
        assert read_xml_text(text, TagRoles(ignored={"b"})).written() == text
