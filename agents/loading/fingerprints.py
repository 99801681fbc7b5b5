"""Hashes that tell whether two specs are the same agent."""

import ast
import contextlib
import hashlib
import sys
import zipfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from pyramid_env import Rules
from pyramid_env._support.errors import InputError

from ..user_code import UserSpec
from ..user_code.libraries import OUR_PACKAGES
from .registry import checkpoint_at, shipped_weights
from .specs import PlannerSpec, RunSpec, SB3Spec, Spec


def fingerprint(spec: Spec, rules: Rules) -> str | None:
    """A hash of a spec's weights, wherever they lie. None if it has none that can be read."""
    if isinstance(spec, PlannerSpec):
        return None
    if (path := shipped_weights(spec, rules) if isinstance(spec, str) else spec.weights) is None:
        return None
    # Loading the agent will give the cause of any of these.
    with contextlib.suppress(InputError, OSError, KeyError, zipfile.BadZipFile):
        if isinstance(spec, str | RunSpec):
            # Two checkpoints of one network may differ in their progress and their optimizer.
            weights = sorted(checkpoint_at(path).weights().items())
            parts = [each.flatten().double().numpy().tobytes() for _, each in weights]
        elif isinstance(spec, SB3Spec):
            with zipfile.ZipFile(path) as model:  # The rest of it holds times of day.
                parts = [model.read("policy.pth")]
        else:
            files = sorted(filter(Path.is_file, [path, *path.rglob("*")]))
            parts = [_hash_of(file) for file in files]
        if parts:
            return hashlib.sha256(b"".join(parts)).hexdigest()
    return None


def _hash_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def code_fingerprint(spec: Spec | None) -> str | None:
    """A hash of a user's file and of those that it imports from its folder. None of them runs.

    Comments and layout do not count.
    """
    spec = spec.network if isinstance(spec, RunSpec) else spec
    if not isinstance(spec, UserSpec):
        return None
    if spec.file:
        folder, waiting = spec.file.resolve().parent, [spec.file.resolve()]
    else:
        folders = (spec.folder, *map(Path, sys.path))
        folder = next((each for each in folders if _files_of(spec.source, each)), spec.folder)
        waiting = _files_of(spec.source, folder)
    sources: dict[Path, str] = {}
    while waiting:
        # Building the agent will give the cause of any of these.
        with contextlib.suppress(OSError, SyntaxError, ValueError, IndexError):
            if (file := waiting.pop()) not in sources:
                sources[file] = ast.unparse(tree := ast.parse(file.read_bytes()))
                waiting += _imported_files(tree, file, folder)
    return hashlib.sha256("\0".join(sources.values()).encode()).hexdigest()


def _imported_files(tree: ast.AST, file: Path, folder: Path) -> Iterator[Path]:
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            name = ".".join(filter(None, [getattr(node, "module", None), alias.name]))
            if level := getattr(node, "level", 0):
                yield from _files_of(name, file.parents[level - 1])
            elif name.partition(".")[0] not in OUR_PACKAGES:
                yield from _files_of(name, folder)


def _files_of(module: str, folder: Path) -> list[Path]:
    """Those in a folder that importing a dotted name runs."""
    places = list(accumulate(module.split("."), Path.joinpath, initial=folder))[1:]
    files = (file for at in places for file in (Path(f"{at}.py"), at / "__init__.py"))
    return [file for file in files if file.is_file()]
