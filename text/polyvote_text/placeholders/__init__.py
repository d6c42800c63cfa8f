"""What a translation must leave as it is in plain text: placeholders, tags and addresses."""
