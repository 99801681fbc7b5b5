"""Print constraints.txt, with each dependency at the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_ROOT = Path(__file__).parent.parent


def main() -> None:
    lines = (_ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = {canonicalize_name(line.partition("==")[0]): line for line in lines}
    project = tomllib.loads((_ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for needed in map(Requirement, project["dependencies"]):
        bounds = [each.version for each in needed.specifier if each.operator == ">="]
        if not bounds:
            raise SystemExit(f"pyproject.toml gives no lower bound for {needed.name}")
        if needed.name != "torch":  # .ci/run says why.
            pins[canonicalize_name(needed.name)] = f"{needed.name}=={bounds[0]}"
    print(*pins.values(), sep="\n")


if __name__ == "__main__":
    main()
