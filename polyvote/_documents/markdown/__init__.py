"""Markdown and MDX, with the extensions of documentation sites."""
