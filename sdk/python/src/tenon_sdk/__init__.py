"""Write tenon plugins in Python.

Subclass the base class in `eval`, `policy`, `binding` or `llm`, pair it with
its manifest through that module's `plugin`, and hand the result to `serve`.
Module `testing` calls a plugin without a host.
"""

from ._call import Call, Cancelled
from ._manifest import Manifest, Plugin
from ._serve import cache_dir, serve

__all__ = ["Call", "Cancelled", "Manifest", "Plugin", "cache_dir", "serve"]
