"""Print constraints.txt, with each dependency at the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_ROOT = Path(__file__).parent.parent


def main() -> None:
    lines = (_ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    # The lowest Stable-Baselines3 brings pandas, whose pin needs a later NumPy than our lowest.
    pins = [pin for pin in pins if pin.name != "pandas"]
    project = tomllib.loads((_ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for needed in map(Requirement, project["dependencies"]):
        bounds = [each.version for each in needed.specifier if each.operator == ">="]
        if not bounds:
            raise SystemExit(f"pyproject.toml gives no lower bound for {needed.name}")
        if needed.name != "torch":  # .ci/run says why.
            pins = [pin for pin in pins if canonicalize_name(pin.name) != needed.name]
            pins.append(Requirement(f"{needed.name}=={bounds[0]}"))
    print(*pins, sep="\n")


if __name__ == "__main__":
    main()
