"""Trees with models in their nodes."""
