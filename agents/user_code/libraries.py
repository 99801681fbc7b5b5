"""Telling libraries' modules from users' own."""

import functools
import re
import site
import sys
import sysconfig
from pathlib import Path

OUR_PACKAGES = ("pyramid_env", "pyramid_agents")


def place_of(module: object) -> Path | None:
    """A module's file or a package's folder. What is built in or made on the fly has none."""
    attributes = getattr(module, "__dict__", {})  # Asking a lazy module would load it.
    place = next(iter(attributes.get("__path__") or ()), None) or attributes.get("__file__")
    return Path(place) if isinstance(place, str) and Path(place).is_absolute() else None


def is_users(name: str) -> bool:
    """Whether a loaded top-level module comes from neither Python, a library nor us."""
    place = place_of(sys.modules.get(name))
    if place is None or name in (*OUR_PACKAGES, "__main__"):
        return False
    return not _is_for_libraries(place.parent) and name not in _installed_in(place.parent)


@functools.cache
def _is_for_libraries(folder: Path) -> bool:
    usual = {sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()}
    # Windows keeps Python's compiled modules in DLLs, and calls a whole environment a site.
    usual = (usual | {f"{sys.base_exec_prefix}/DLLs"}) - {sys.prefix}
    return any(folder.resolve().is_relative_to(Path(each).resolve()) for each in usual)


@functools.cache
def _installed_in(folder: Path) -> set[str]:
    """An installer lists a library's files beside it, wherever that is."""
    records = (file.read_text("utf-8", "replace") for file in folder.glob("*.dist-info/RECORD"))
    return {name for record in records for name in re.findall(r"^\w+", record, re.MULTILINE)}
