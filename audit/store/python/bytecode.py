"""Has Python pass over the __pycache__ of a project's own modules, which no lock can hold.

PYTHONPYCACHEPREFIX would do that, but for the environment's verified bytecode too.
"""

import os
import sys
from importlib.machinery import SourceFileLoader

_CACHED = (sys.prefix + os.sep, os.path.dirname(os.__file__) + os.sep)
_get_cached_code = SourceFileLoader.get_code


def _get_code(loader: SourceFileLoader, name: str) -> object:
    if os.fspath(loader.path).startswith(_CACHED):
        return _get_cached_code(loader, name)
    return loader.source_to_code(loader.get_data(loader.path), loader.path)


SourceFileLoader.get_code = _get_code
