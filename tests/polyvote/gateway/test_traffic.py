"""The scorecard of a key's own calls."""

from polyvote._documents.results import unchanged
from polyvote._gateway.access import Caller
from polyvote._gateway.traffic import Traffic
from polyvote_schemas.languages import Pair


def test_it_counts_every_route_and_no_other_keys_calls(gateway):
    def counts(key):
        answer = gateway.http.post("/frontend/scorecard", json={"api_key": key}).json()
        assert answer["is_since_the_start"]
        return {each["title"]: each["card"]["systems"]["marker"]["won"] for each in answer["pairs"]}

    gateway.translate(["One.", "Two."], target="fr", api_key="carded")
    call = {"text": "Three.", "source_lang": "EN", "target_lang": "FR", "auth_key": "carded"}
    gateway.http.post("/v2/translate", data=call).raise_for_status()
    gateway.translate("Quatre.", source="fr", target="en", api_key="another")
    assert counts("carded") == {"English to French": 3}
    assert counts("another") == {"French to English": 1}
    assert counts("unused") == {}


def test_the_idlest_key_is_dropped_and_its_card_then_claims_no_more_than_it_covers():
    traffic = Traffic(most_keys=2)
    callers = {name: Caller(name, name) for name in "abc"}
    for name in "abacb":
        traffic.scorecard_for(callers[name], Pair("en", "de")).add(unchanged("", "task", 0))
    a, b, c = map(traffic.cards_of, callers.values())
    assert (a.pairs, a.is_since_the_start) == ([], False)
    assert (b.pairs[0].card.results, b.is_since_the_start) == (1, False)
    assert (c.pairs[0].card.results, c.is_since_the_start) == (1, True)
