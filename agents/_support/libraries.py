"""Telling libraries' modules from users' own."""

import functools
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
    return not _holds_libraries(place.parent)


@functools.cache
def _holds_libraries(folder: Path) -> bool:
    """Installers leave their records beside a library, wherever it is put."""
    usual = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    is_usual = any(folder.resolve().is_relative_to(Path(each).resolve()) for each in usual)
    return is_usual or any(folder.glob("*.dist-info"))
