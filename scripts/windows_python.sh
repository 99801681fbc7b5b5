#!/usr/bin/env bash
# Windows' own Python under Wine, with these arguments, in a copy of this checkout.
# The first use installs it, and then the package by the manual's steps for Windows.
set -euo pipefail
cd "$(dirname "$0")/.."
for tool in wine micromamba rsync ld; do
    command -v $tool > /dev/null || { echo "$0 needs $tool: see docs/code.md" >&2; exit 1; }
done

home=$PWD/build/windows
python=$home/wine/drive_c/python
export WINEPREFIX=$home/wine WINEDEBUG=-all WINEPATH='C:\python;C:\python\Library\bin'
# Wine 8's C runtime lacks functions that NumPy calls, so Microsoft's own comes first.
export WINEDLLOVERRIDES='ucrtbase,vcruntime140,vcruntime140_1,msvcp140,vcomp140=n,b;mscoree,mshtml='
export KMP_AFFINITY=disabled # Torch's OpenMP would ask for processor details that Wine 8 lacks.

# Under Wine, Python starts with a pipe for its output, but not with every kind of file.
windows() { wine "$@" < /dev/null 2>&1 | cat; }

install_python() {
    windows winecfg -v win10
    micromamba create --quiet --yes --channel conda-forge --override-channels \
        --platform win-64 --prefix "$python" python=3.11
    rm -r "$python/lib" # Linux's place for pip, which Wine could take for Lib.
    echo '@python %*' > "$python/py.bat" # Only python.org's installer brings that launcher.
    # Wheels made with Rust want random bytes from a library that Wine 8 lacks. An older one has them.
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > "$home/random.def"
    ld -m i386pep --shared --entry 0 --output "$python/bcryptprimitives.dll" "$home/random.def"
}

steps() {
    sed -n '/^py -m venv/,/^```/ { /^```/!p }' docs/installing.md
    # Torch has brought setuptools, which saves Wine a second build environment.
    echo 'python -m pip install --no-build-isolation -c constraints.txt -e .[test]'
}

mkdir -p "$home/clone"
rsync --archive --delete --exclude={'/.*',/build,/dist,/runs,__pycache__,'*.egg-info'} ./ "$home/clone"
cd "$home/clone"
[[ -f $python/bcryptprimitives.dll ]] || install_python
recipe=$(steps | cat - pyproject.toml constraints.txt | cksum)
if ! grep -qsx "$recipe" .venv/installed; then
    steps | sed 's/.*/call &\r\nif errorlevel 1 exit 1\r/' > .steps.bat
    PIP_COMPILE=0 windows cmd /c .steps.bat # Most of torch's modules are never imported.
    echo "$recipe" > .venv/installed
fi
windows .venv/Scripts/python.exe "$@"
