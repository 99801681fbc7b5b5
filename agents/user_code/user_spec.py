"""The text that names a user's class."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .._support.files import expanded

_CLASS_NAME = re.compile(r":([^\W\d]\w*)(?=@|\Z)")


@dataclass(frozen=True)
class UserSpec:
    """`source:name` or `source:name@path`, where the source is a `.py` file or a module."""

    source: str
    name: str
    path: str | None = None
    folder: Path = field(default_factory=Path.cwd)

    @classmethod
    def parse(cls, spec: str) -> "UserSpec | None":
        readings = [
            cls(spec[: at.start()], at[1], spec[at.end() + 1 :] if spec[at.end() :] else None)
            for at in _CLASS_NAME.finditer(spec)
        ]
        # Folders' names may hold : and @ too, so a reading whose source is a file goes first.
        return max(readings, key=lambda reading: reading.file is not None, default=None)

    @property
    def file(self) -> Path | None:
        return self.folder / expanded(self.source) if self.source.endswith(".py") else None

    @property
    def weights(self) -> Path | None:
        return self.folder / expanded(self.path) if self.path else None

    def __str__(self) -> str:
        return f"{self.source}:{self.name}" + ("" if self.path is None else f"@{self.path}")
