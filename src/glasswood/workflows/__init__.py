"""The jobs that users ask for, each with its result."""
