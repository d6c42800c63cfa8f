"""`polyvote sync`: keep a project's translations current."""

from polyvote._cli.options import Commands


def add_commands(commands: Commands) -> None:
    pass
