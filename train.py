"""The same as `pyramid train`."""

import sys

try:
    from pyramid_agents.cli import main
except ModuleNotFoundError as error:
    sys.exit(f"{error}. Install first: `make install`, then `source .venv/bin/activate`")

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
