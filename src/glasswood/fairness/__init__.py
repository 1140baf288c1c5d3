"""How decisions and scores fall on protected groups."""
