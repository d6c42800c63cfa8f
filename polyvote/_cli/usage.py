"""`polyvote usage`: calls, cache hits and money, by system and day."""

from polyvote._cli.options import Commands


def add_commands(commands: Commands) -> None:
    pass
