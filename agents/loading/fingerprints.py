"""Hashes that tell whether two specs are the same agent."""

import contextlib
import hashlib
import zipfile
from pathlib import Path

from pyramid_env import Rules
from pyramid_env._support.errors import InputError

from .. import pretrained
from .registry import checkpoint_at
from .specs import PlannerSpec, RunSpec, SB3Spec, Spec


def weights_of(spec: Spec, rules: Rules) -> Path | None:
    """Where a spec's weights should be, if it is one that has any."""
    if isinstance(spec, str):
        return pretrained.weights_for(spec, rules)
    return None if isinstance(spec, PlannerSpec) else spec.weights


def fingerprint(spec: Spec, rules: Rules) -> str | None:
    """A hash of a spec's weights, wherever they lie. None if it has none that can be read."""
    if (path := weights_of(spec, rules)) is None:
        return None
    # Loading the agent will give the cause of any of these.
    with contextlib.suppress(InputError, OSError, KeyError, zipfile.BadZipFile):
        if isinstance(spec, str | RunSpec):
            # Two checkpoints of one network may differ in their progress and their optimizer.
            weights = sorted(checkpoint_at(path).weights().items())
            parts = [each.flatten().double().numpy().tobytes() for _, each in weights]
        elif isinstance(spec, SB3Spec):
            with zipfile.ZipFile(path) as model:  # The rest of it holds times of day.
                parts = [model.read("policy.pth")]
        else:
            files = sorted(filter(Path.is_file, [path, *path.rglob("*")]))
            parts = [_hash_of(file) for file in files]
        if parts:
            return hashlib.sha256(b"".join(parts)).hexdigest()
    return None


def _hash_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
