"""A folder with `[memory]` on, and a chat service that translates by shouting."""

from pathlib import Path

from polyvote._cli.main import run
from tests.support.documents import shouted
from tests.support.services import completion

ECOSYSTEM = """
[voting]
share = true

[memory]

[systems.chat]
engine = "openai"
url = "{url}"
model = "m"
pairs = ["en:de", "en:fr", "en:ru"]
retries = 0
"""


def shout_or_refuse(call):
    return (400, {}) if "poison" in call.text else completion(shouted(call.text))


class Project:
    def __init__(self, folder, service, capfd):
        self.folder = folder
        self.service = service
        self._capfd = capfd
        self.ecosystem = self.write("polyvote.toml", ECOSYSTEM.format(url=service.url))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def run(self, *arguments):
        """Give the exit status, standard output and standard error."""
        self.service.calls.clear()
        return run(list(map(str, arguments))), *self._capfd.readouterr()

    @property
    def asked(self):
        """What the service was sent since the last command began."""
        return sorted(call.text for call in self.service.calls)

    def stored_bytes(self):
        return b"".join(map(Path.read_bytes, self.folder.glob("polyvote*.db*")))
