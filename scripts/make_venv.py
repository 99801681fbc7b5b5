"""Leave a working virtual environment in a folder, or say what stands in the way.

Any Python may be asked to run this, so it uses only what old versions have.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

_PROJECT = (Path(__file__).parent.parent / "pyproject.toml").read_text(encoding="utf-8")
_MINORS = range(*map(int, re.findall(r'requires-python = ">=3\.(\d+),<3\.(\d+)"', _PROJECT)[0]))
_PYTHONS = [f"3.{minor}" for minor in _MINORS]


def main(folder: Path) -> None:
    if _works(folder):
        return
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    if version not in _PYTHONS:
        sys.exit(
            f"pyramid-env needs Python {_PYTHONS[0]} to {_PYTHONS[-1]}, and {sys.executable} is "
            f"{version}. Name one of those, as in `make run PYTHON=python{_PYTHONS[-1]}`."
        )
    if any(folder.glob("*")):
        fault = f"{folder} is broken, has been moved, or has an unsupported Python"
        if not (folder / "installed").exists():  # The Makefile's mark; another's work may be here.
            sys.exit(f"{fault}. Delete it, and try again.")
        print(f"{fault}; making it again", flush=True)
        shutil.rmtree(folder)
    _create(folder)


def _works(folder: Path) -> bool:
    """A moved or copied environment's commands fail, or run the one that it came from."""
    try:
        said = subprocess.check_output(
            [str(folder / "bin" / "pip"), "--version"], stderr=subprocess.DEVNULL
        )
    except (OSError, subprocess.CalledProcessError):
        return False
    found = re.search(r" from (.*) \(python (\d+\.\d+)\)", os.fsdecode(said))
    if found is None:
        return False
    return folder in Path(found[1]).resolve().parents and found[2] in _PYTHONS


def _create(folder: Path) -> None:
    try:
        subprocess.check_call([sys.executable, "-m", "venv", str(folder)])
    except (subprocess.CalledProcessError, KeyboardInterrupt):
        shutil.rmtree(folder, ignore_errors=True)  # Half of one would block the next try.
        sys.exit(f"{folder} could not be made.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
