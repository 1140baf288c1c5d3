"""A saved model on later rows: its scores, and drift."""
