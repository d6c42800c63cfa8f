"""Which jobs are decoded when, and beside which others."""
