"""Approved translations: their index, and what it gives a request as it comes in."""
