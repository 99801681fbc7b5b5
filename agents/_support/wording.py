"""Counts in words."""


def counted(count: int, noun: str) -> str:
    """As in "1 deal" and "2,000 deals"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
