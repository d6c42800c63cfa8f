"""`polyvote sync`: keep a project's translations current, and never overwrite a person's words."""
