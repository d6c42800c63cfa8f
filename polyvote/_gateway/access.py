"""Who is calling, whether they may, and how much."""

import hashlib
import ipaddress
import math
import time
from collections.abc import Collection
from typing import NamedTuple

from aiohttp import web
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from polyvote._gateway.bodies import MissingKeyError, RefusedError, invalid

_KEY_SCHEMES = ("bearer", "deepl-auth-key")
_OTHER_SITE = "Pages of other sites may call only a gateway with API keys"


class Caller(NamedTuple):
    """Who calls. `owner` stands for the key in task ids; the rate is counted by `account`.

    `scope` keeps what one key approves, caches and teaches from another's. Without a key it is
    the default one.
    """

    owner: str
    account: str
    scope: str | None = None


class Access:
    def __init__(self, keys: Collection[str], texts_per_minute: int, is_local: bool) -> None:
        self.needs_key = bool(keys)
        self.texts_per_minute = texts_per_minute
        # Digests are compared, so the time taken says nothing about a key.
        self._digests = set(map(_digest, keys))
        self._is_local = is_local
        self._limit = RateLimitItemPerMinute(texts_per_minute)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def identify(self, request: web.Request, api_key: object) -> Caller:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        key = api_key or (token if scheme.lower() in _KEY_SCHEMES else "")
        if not isinstance(key, str):
            raise invalid("api_key parameter is not a string")
        digest = _digest(key.strip())
        owner = digest[:24] if key else "anonymous"
        scope = owner if key else None
        if not self.needs_key:
            self._refuse_other_sites(request)
            return Caller(owner, request.remote or "", scope)
        if not key:
            raise MissingKeyError
        if digest not in self._digests:
            raise RefusedError(403, "Invalid API key")
        return Caller(owner, owner, scope)

    def charge(self, caller: Caller, texts: int) -> None:
        """Count the texts against the caller's rate, or refuse them all."""
        if texts > self.texts_per_minute:
            most = self.texts_per_minute
            raise invalid(f"it has {texts:,} lines, and this server takes {most:,} a minute")
        # Tested first, so that a refused call uses up nothing.
        if not self._limiter.test(self._limit, caller.account, cost=texts):
            resets_at = self._limiter.get_window_stats(self._limit, caller.account).reset_time
            seconds = max(math.ceil(resets_at - time.time()), 1)
            raise RefusedError(429, f"Slowdown: {self._limit}", retry_after=seconds)
        self._limiter.hit(self._limit, caller.account, cost=texts)

    def refuse_links(self, request: web.Request) -> None:
        """With no keys, refuse a GET that a link or a picture on any site may have caused.

        A browser sends no `Origin` with those, so it is known by its name.
        """
        is_browser = request.headers.get("User-Agent", "").startswith("Mozilla/")
        if not self.needs_key and (is_browser or self._is_borrowed_name(request.host)):
            raise RefusedError(403, _OTHER_SITE)

    def _refuse_other_sites(self, request: web.Request) -> None:
        """Refuse other sites' pages, which with no key to stop them could spend on paid systems."""
        origin = request.headers.get("Origin", "")
        scheme, _, host = origin.partition("://")
        if not origin or scheme.endswith("-extension"):
            return
        if host != request.host or self._is_borrowed_name(host):
            raise RefusedError(403, _OTHER_SITE)

    def _is_borrowed_name(self, host: str) -> bool:
        """A site can point its own name at loopback, and so pass for this one."""
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        return self._is_local and not is_loopback(name.strip("[]"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
