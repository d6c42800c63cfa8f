"""Inline markup: how a text is cut into pieces and units, and put together again."""
