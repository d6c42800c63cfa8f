"""Priors: what is believed of a pair's systems before a task begins, in general or in a domain."""

from typing import NamedTuple

from polyvote_schemas import limits
from polyvote_schemas.languages import Pair


class PriorsKey(NamedTuple):
    """What a table of priors applies to. It is written `en:de`, or `en:de/legal`."""

    pair: Pair
    domain: str | None = None

    def __str__(self) -> str:
        return str(self.pair) if self.domain is None else f"{self.pair}/{self.domain}"

    @classmethod
    def parse(cls, written: str) -> "PriorsKey":
        pair, slash, domain = written.partition("/")
        return cls(Pair.parse(pair), domain_name(domain) if slash else None)


def domain_name(written: str) -> str:
    if not (0 < len(written) <= limits.TOKEN_LENGTH and written.isprintable()):
        raise ValueError(f"a domain's name is 1 to {limits.TOKEN_LENGTH} printable characters")
    return written
