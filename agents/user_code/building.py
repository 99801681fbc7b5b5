"""Loading a user's own class or agent from a file or a module."""

import hashlib
import importlib
import importlib.util
import operator
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from pyramid_env import Rules
from pyramid_env._support.errors import InputError

from .._support.files import UnavailableError
from .imports import Imports
from .libraries import OUR_PACKAGES
from .tracebacks import UserCodeError
from .user_spec import UserSpec


def build_agent(spec: UserSpec, rules: Rules, call: Callable[..., Any] = operator.call) -> Any:
    """`call` what the spec names with the rules, and with any path to weights."""
    if spec.path is not None and not (spec.weights and spec.weights.exists()):
        raise UnavailableError(
            f"there is no file {spec.path!r} to give to {spec.source}:{spec.name}"
        )
    file = spec.file
    if file and not file.is_file():
        raise InputError(f"there is no file {spec.source}")
    # As when Python runs it, a file imports from its own folder and a module from the current one.
    folder = file.resolve().parent if file else spec.folder
    imports = Imports([str(folder), *sys.path], {})
    try:
        with imports.entered():
            _warn_of_taken_names(imports, file)
            module = _run_file(file) if file else importlib.import_module(spec.source)
            agent = call(
                getattr(module, spec.name), rules, *([spec.weights] if spec.weights else [])
            )
    except (Exception, SystemExit) as error:
        raise UserCodeError(f"{spec} did not load: {type(error).__name__}: {error}") from error
    imports.attach_to(agent)
    return agent


def _warn_of_taken_names(imports: Imports, agents_file: Path | None) -> None:
    for name, file in imports.taken_names().items():
        is_meant = name not in (*OUR_PACKAGES, "__main__", agents_file and agents_file.stem)
        if is_meant and file.is_file():
            warnings.warn(
                f"`import {name}` gives a library that is already loaded, and not {file}; "
                "rename that if your agent needs it",
                stacklevel=1,
            )


def _run_file(path: Path) -> ModuleType:
    # A name of its own keeps two files called agent.py, or one called random.py, from clashing.
    name = f"pyramid_user_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
