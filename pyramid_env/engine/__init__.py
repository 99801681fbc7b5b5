"""The rules, as compiled functions over one small record for each game."""
