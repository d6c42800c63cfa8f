"""`polyvote memory`: approved translations."""

from polyvote._cli.options import Commands


def add_commands(commands: Commands) -> None:
    pass
