"""Engines with a fault of one's choosing, behind the protection."""

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_workers.engines.drafts import reply_of
from polyvote_workers.engines.engine import Decoded
from polyvote_workers.protection.engine import ProtectedEngine
from polyvote_workers.protection.glossary import Glossary

EN_DE = Pair("en", "de")


class Scripted:
    device = "none"

    def __init__(self, answer):
        self.batches = []
        self._answer = answer

    def translate(self, texts, pair):
        self.batches.append(list(texts))
        return Decoded([reply_of(self._answer(text)) for text in texts])


def protected(engine, text, terms=None, pair=EN_DE):
    """The translation or the failure's code, and whether it was repaired."""
    decoded = ProtectedEngine(engine, {pair: Glossary(terms or {})}).translate([text], pair)
    [reply] = decoded.replies
    return (reply.code, False) if isinstance(reply, Failure) else (reply.text, reply.repaired)
