"""A result as one web page, with replays."""
