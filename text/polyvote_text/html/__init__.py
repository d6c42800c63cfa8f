"""HTML, read into pieces that keep their exact source. Start with `reader`."""
