"""The card editor that runs in a browser. It edits the same rows as a spreadsheet would, and calls the same refit."""
