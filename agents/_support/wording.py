"""Counts and lists in words."""


def counted(count: int, noun: str) -> str:
    """As in "1 deal" and "2,000 deals"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: list[str]) -> str:
    """As in "a", "a and b" and "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
