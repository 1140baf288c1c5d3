"""From a card as an analyst edited or typed it, to a model."""
