"""Games on a terminal's screen, and what a person types at them."""
