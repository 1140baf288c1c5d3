"""Decision trees: one split search and grower, and the ways of pruning what it grows."""
