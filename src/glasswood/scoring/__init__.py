"""How good answers are: metrics, intervals and cut-offs."""
