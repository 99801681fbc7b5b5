"""Keeping users' text harmless."""

import re
import shlex


def printable(text: str) -> str:
    """Text with its line breaks and terminal codes spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def command_line(*words: object) -> str:
    """Words to paste into a shell. cmd.exe knows only double quotes, so those come first."""
    return " ".join(_quoted(str(word)) for word in words)


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w+:./-]+", word):
        return word
    if re.search(r'["`!]|\$[^\\]', word):  # A Unix shell would act on these between double quotes.
        return shlex.quote(word)
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'
