import sys
from pathlib import Path

# `python -m` looks in the current folder first, where a project's `mcp.py` or `secrets.py` would stand in for ours.
if not sys.flags.safe_path and sys.path[0] == str(Path.cwd()):
    del sys.path[0]

from reticle.host.cli.main import main

main()
