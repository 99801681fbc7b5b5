"""Pyramid Solitaire for Gymnasium. Importing this package registers the environments."""

import lazy_loader

from .envs.registration import register_environments

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_environments()
