"""Word and PowerPoint files, whose paragraphs are rewritten where they lie in the XML."""
