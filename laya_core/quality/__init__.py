"""How good answers are, how they change, and why they were given."""
