"""Loading a user's own agent, in such a way that workers need none of the user's files."""

import contextlib
import hashlib
import importlib
import importlib.util
import re
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from pyramid_env import Rules

from .tracebacks import UserCodeError

_OUR_PACKAGES = ("pyramid_env", "pyramid_agents", "__main__")
_INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
_CLASS_NAME = re.compile(r":([^\W\d]\w*)(?=@|\Z)")


class UserSpec(NamedTuple):
    """`source:name` or `source:name@path`, where the source is a `.py` file or a module."""

    source: str
    name: str
    path: str | None = None

    @classmethod
    def parse(cls, spec: str) -> "UserSpec | None":
        readings = [
            cls(spec[: at.start()], at[1], spec[at.end() + 1 :] if spec[at.end() :] else None)
            for at in _CLASS_NAME.finditer(spec)
        ]
        # Folders' names may hold : and @ too, so a reading whose source is a file goes first.
        return max(readings, key=lambda reading: reading.source.endswith(".py"), default=None)


class _UsersFolder:
    """The one folder that users' code imports from. Two agents may each have a `helper.py`."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._modules_before: set[str] = set()

    def switch_to(self, folder: Path) -> None:
        if folder == self._folder and str(folder) in sys.path:
            return
        self._leave()
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
            self._folder, self._modules_before = folder, set(sys.modules)

    def _leave(self) -> None:
        if self._folder is None:
            return
        for name in sys.modules.keys() - self._modules_before:
            module: Any = sys.modules[name]
            if _is_users(name, module) and Path(module.__file__).is_relative_to(self._folder):
                del sys.modules[name]  # Agents that use it keep their own references.
        with contextlib.suppress(ValueError):
            sys.path.remove(str(self._folder))
        self._folder = None


_USERS_FOLDER = _UsersFolder()


def build_user_agent(source: str, name: str, rules: Rules, weights: str | None = None) -> Any:
    """Call `name` from a `.py` file or a module with the rules, and with any path to weights."""
    path = Path(source).expanduser() if source.endswith(".py") else None
    if path and not path.is_file():
        raise ValueError(f"there is no file {source}")
    paths = [] if weights is None else [Path(weights).expanduser().absolute()]
    if paths and not (weights and paths[0].exists()):
        raise ValueError(f"there is no file {weights!r} to give to {source}:{name}")
    # As when Python runs it, a file imports from its own folder and a module from the current one.
    _USERS_FOLDER.switch_to(path.resolve().parent if path else Path.cwd())
    try:
        module = _run_file(path) if path else importlib.import_module(source)
        return getattr(module, name)(rules, *paths)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        spec = f"{source}:{name}@{weights}" if paths else f"{source}:{name}"
        raise UserCodeError(f"{spec} did not load: {cause}") from error


def pickle_with_code(agent: Any) -> bytes:
    """Pickle an agent together with the code that it uses from modules that are not installed."""
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in already and _is_users(name, module)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(agent))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _run_file(path: Path) -> ModuleType:
    # A name of its own keeps two files called agent.py, or one called random.py, from clashing.
    name = f"pyramid_user_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _is_users(name: str, module: Any) -> bool:
    if not isinstance(module, ModuleType) or name.partition(".")[0] in _OUR_PACKAGES:
        return False
    file = vars(module).get("__file__")
    if module.__name__ != name or not isinstance(file, str) or not file.endswith(".py"):
        return False
    return Path(file).is_absolute() and not file.startswith(tuple(_INSTALLED))
