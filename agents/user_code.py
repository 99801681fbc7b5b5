"""Loading a user's own agent, in such a way that workers need none of the user's files."""

import hashlib
import importlib
import importlib.util
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from pyramid_env import Rules

_OUR_PACKAGES = ("pyramid_env", "pyramid_agents", "__main__")
_INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


def build_user_agent(source: str, name: str, rules: Rules) -> Any:
    """Call `name` from a `.py` file or a module with the rules."""
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise ValueError(f"there is no file {source}")
    # As when Python runs it, a file imports from its own folder and a module from the current one.
    folder = str(Path(source).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        module = _run_file(Path(source)) if is_file else importlib.import_module(source)
        agent = getattr(module, name)(rules)
    except (Exception, SystemExit) as error:
        raise ValueError(
            f"{source}:{name} did not load: {type(error).__name__}: {error}"
        ) from error
    return agent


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
