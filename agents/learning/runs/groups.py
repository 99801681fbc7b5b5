"""Folders that hold several runs."""

from pathlib import Path

CONFIG_FILE = "config.json"


def runs_in_folder(folder: Path) -> list[Path]:
    """The run folders in a folder, or else its checkpoints. None if it is a run itself."""
    if not folder.is_dir() or (folder / CONFIG_FILE).exists():
        return []
    runs = [config.parent for config in folder.glob(f"*/{CONFIG_FILE}")]
    # By length first, so that seed10 follows seed9.
    return sorted(runs or folder.glob("*.safetensors"), key=lambda run: (len(run.name), run.name))
