"""Files in: a table as someone saved it, out as a typed frame with a note for each decision taken on the way."""
