"""Users' own code: building it, keeping its imports apart, and sending it to workers."""

from .building import build_agent
from .imports import own_imports, share_imports
from .pickling import Parcel
from .tracebacks import UserCodeError, users_line
from .user_spec import UserSpec

__all__ = [
    "Parcel",
    "UserCodeError",
    "UserSpec",
    "build_agent",
    "own_imports",
    "share_imports",
    "users_line",
]
