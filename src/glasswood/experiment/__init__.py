"""Running learners on the same held-out rows, and choosing among them."""
