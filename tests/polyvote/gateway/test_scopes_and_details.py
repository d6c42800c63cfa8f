from tests.polyvote.gateway.conftest import REFUND
from tests.support.gateway import Gateway
from tests.support.recordings import record


def test_details_have_the_quality_and_the_warnings(gateway):
    warned, plain = gateway.vote([REFUND, "Hello"], target="fr")
    assert (warned["warnings"], plain["warnings"]) == (["numbers"], [])
    assert 0 <= warned["quality"] < plain["quality"] <= 1


def test_a_new_task_starts_from_what_its_own_key_taught(tmp_path):
    made = record(tmp_path, lines=61, policy="voting-2-audit", share=True)
    with Gateway(made.path) as gateway:

        def expertise(**key):
            vote = gateway.vote(made.sources[-1], task="new", **key)
            return {candidate["expertise"] for candidate in vote["candidates"]}

        gateway.vote(made.sources[:-1], task="old", api_key="ann")
        untaught = expertise(api_key="bob")
        assert len(untaught) == 1
        assert expertise() == untaught != expertise(api_key="ann")


def test_a_suggestion_is_approved_for_its_own_key_alone(systems):
    ecosystem = systems.path.with_name("remembering.toml")
    ecosystem.write_text(systems.path.read_text() + '[memory]\npath = "suggested.db"\n')
    with Gateway(ecosystem, "--suggestions") as gateway:

        def suggest(q, s, **fields):
            call = {"q": q, "s": s, "source": "en", "target": "fr", "api_key": "ann", **fields}
            return gateway.http.post("/suggest", data=call)

        assert gateway.http.get("/frontend/settings").json()["suggestions"]
        assert suggest("Sign out", "Se déconnecter").json() == {"success": True}
        answers = [
            gateway.translate("Sign out", target="fr", api_key=key).json()["translatedText"]
            for key in ("ann", "bob", None)
        ]
        assert answers == ["Se déconnecter", "en>fr Sign out", "en>fr Sign out"]
        for refused in [
            suggest("Sign out", ""),
            suggest("Hello {name}", "Bonjour"),
            suggest("Sign out", "Sign out", target="en"),
            suggest("Sign out", "x" * 70_000),
        ]:
            assert refused.status_code == 400
