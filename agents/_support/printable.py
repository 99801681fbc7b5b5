"""Keeping users' text harmless."""


def printable(text: str) -> str:
    """Text with its line breaks and terminal codes spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
