"""Approved translations in other tools' files: TMX, XLIFF, PO and spreadsheets."""
