"""Text handling, as pure functions. Internal: programs import from `polyvote`."""
