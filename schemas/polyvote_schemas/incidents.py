"""What an agent notes beside a committed offset of the requests topic, for `status` to read."""

import msgspec
from msgspec import Struct


class Incidents(Struct, frozen=True, omit_defaults=True):
    """When each last happened to one partition, in seconds since 1970, or 0 if it has not."""

    requests_deleted_at: int = 0
    requests_deleted: int = 0
    offsets_lost_at: int = 0
    offsets_rewound_at: int = 0

    @classmethod
    def parse(cls, metadata: str | None) -> "Incidents":
        """Read an offset's metadata, which any other program may have written."""
        try:
            return msgspec.json.decode(metadata or "{}", type=cls)
        except msgspec.DecodeError:
            return cls()

    def __str__(self) -> str:
        return msgspec.json.encode(self).decode()
