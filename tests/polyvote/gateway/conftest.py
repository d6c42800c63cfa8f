import pytest

from tests.support.gateway import Gateway
from tests.support.recordings import record
from tests.support.services import table

# It marks its work with the pair, and fails or loops on request.
ENGINE = """
from polyvote import Failure

class Marker:
    def translate(self, texts, source, target):
        special = {
            "never": Failure("refused", "it declined"),
            "not now": Failure("unavailable", "it is down", True),
            "We refunded 250 euros.": "Nous avons remboursé 25 euros.",
            "Loop": "Boucle " * 20,
        }
        return [special.get(text) or f"{source}>{target} {text}" for text in texts]
"""
REFUND = "We refunded 250 euros."
MARKED_PAIRS = ["en:fr", "fr:en", "en:pt-BR", "pt-BR:en", "en:zh-Hans", "en:zh-Hant", "zh:en"]


@pytest.fixture(scope="package")
def systems(tmp_path_factory):
    """Five recorded systems for en:de, and one that takes any text for other pairs."""
    made = record(tmp_path_factory.mktemp("gateway"))
    made.path.with_name("marker.py").write_text(ENGINE)
    marker = table("marker", "python", MARKED_PAIRS, factory="marker.py:Marker")
    made.path.write_text(made.path.read_text() + marker)
    return made


@pytest.fixture(scope="package")
def gateway(systems):
    with Gateway(systems.path) as running:
        yield running


@pytest.fixture(scope="package")
def guarded(systems):
    """Its keys are in a file as Windows saves it, and it takes 20 texts a minute."""
    keys = systems.path.with_name("keys.txt")
    keys.write_bytes("\ufeffann\r\n\r\n# The shop\r\n bob\t# since May\r\nhasty\r\npage".encode())
    ecosystem = systems.path.with_name("guarded.toml")
    ecosystem.write_text(systems.path.read_text())
    with Gateway(ecosystem, "--api-keys", keys, "--rate-limit", 20) as running:
        yield running
