#!/usr/bin/env bash
# Check that the pins have wheels for each Python that pyproject.toml names, on Linux and Windows,
# and run the environment's tests on the newest.
set -euo pipefail
cd "$(dirname "$0")/.."
pythons=$(grep -oP 'Python :: \K3\.\d+' pyproject.toml)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

micromamba create --quiet --yes --channel conda-forge --override-channels \
    --prefix "$scratch/python" "python=$(tail -n 1 <<< "$pythons")"
"$scratch/python/bin/python" scripts/make_venv.py "$scratch/venv"
source "$scratch/venv/bin/activate"
pip install --quiet --constraint constraints.txt uv

# Unlike pip, uv can resolve for another Python or system.
for python in $pythons; do
    for system in x86_64-manylinux_2_28 x86_64-pc-windows-msvc; do
        echo "Python $python on $system"
        uv pip compile --quiet --python-version "$python" --python-platform $system \
            --only-binary :all: --constraints constraints.txt --extra dev pyproject.toml > /dev/null
    done
done

# This torch may bring gigabytes of CUDA, and the environment needs none.
printf '%s\n' torch stable-baselines3 sb3-contrib > "$scratch/excluded.txt"
uv pip install --quiet --constraints constraints.txt --excludes "$scratch/excluded.txt" \
    --editable ".[test]"
pytest --numprocesses 2 -m "not slow" tests/env
