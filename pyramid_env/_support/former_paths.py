"""Keeping a moved module importable by its former path, which programs and pickles may name."""

import importlib
import sys
from collections.abc import Mapping
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType


def keep_former_paths(package: str, moves: Mapping[str, str]) -> None:
    """`moves` maps each former path to the present one, both within `package`."""
    paths = {f"{package}.{former}": f"{package}.{present}" for former, present in moves.items()}
    # First, or a moved package's files would be found and run again under their former names.
    sys.meta_path.insert(0, _Redirect(paths))


class _Redirect(MetaPathFinder, Loader):
    def __init__(self, paths: Mapping[str, str]) -> None:
        self._paths = paths

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self._paths else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(self._paths[module.__name__])
