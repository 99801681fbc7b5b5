"""Stored documents: JSON that is read back only if its kind and its format fit."""

import json
from importlib import metadata
from platform import python_version
from typing import Any, TypeVar

import msgspec

from .files import PathLike, StorageError

Document = TypeVar("Document")

FORMAT = 3
_LIBRARIES = ("pyramid-env", "numpy", "numba", "gymnasium", "torch", "stable-baselines3")


def to_json(kind: str, document: Any) -> str:
    fields = {"format": FORMAT, "kind": kind, **msgspec.to_builtins(document)}
    try:
        data = msgspec.json.encode(fields)
    except UnicodeEncodeError:  # A file's name or an error's message need not be valid text.
        data = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
    return msgspec.json.format(data, indent=1).decode() + "\n"


def from_json(kind: str, schema: type[Document], text: bytes | str, source: PathLike) -> Document:
    return from_fields(kind, schema, decoded(text, source), source)


def decoded(text: bytes | str, source: PathLike) -> Any:
    try:
        if isinstance(text, bytes):  # Editors add a byte-order mark, and PowerShell writes UTF-16.
            text = text.decode(json.detect_encoding(text))
        return msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise StorageError(f"{source} is truncated or is not JSON: {error}") from None


def from_fields(kind: str, schema: type[Document], fields: Any, source: PathLike) -> Document:
    found = fields.get("kind") if isinstance(fields, dict) else None
    if found != kind:
        what = f"its kind is {found[:40]!r}" if isinstance(found, str) else "it names no kind"
        raise StorageError(f"{source} is not a pyramid-env {kind}: {what}")
    version = fields.get("format")
    if type(version) is not int or version < 1:
        raise StorageError(f"{source} is damaged: it has no format version")
    if version > FORMAT:
        raise StorageError(
            f"{source} has format {version}, newer than this release reads; upgrade pyramid-env"
        )
    try:
        return msgspec.convert(fields, schema)
    except (ValueError, msgspec.ValidationError) as error:
        raise StorageError(f"{source} is damaged: {error}") from None


def installed_versions() -> dict[str, str]:
    return {"python": python_version()} | {name: metadata.version(name) for name in _LIBRARIES}
