"""Read the numbers in a text, whether they are in digits or in words."""
