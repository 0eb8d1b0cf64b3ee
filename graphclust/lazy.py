"""Public names that are imported on first use, so that ``import graphclust`` costs nothing."""

import re
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def names_of_stub(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return ``__getattr__``, ``__dir__`` and ``__all__`` for the imports in ``__init__.pyi``."""
    module = sys.modules[package]
    with open(f"{module.__path__[0]}/__init__.pyi", encoding="utf-8") as stub:
        imports = re.findall(r"(?m)^from (\S+) import \(?\s*(\w+)", stub.read())
    homes = {name: home for home, name in imports}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if homes[name] == ".":
            return import_module(f".{name}", package)
        value = getattr(import_module(homes[name], package), name)
        setattr(module, name, value)
        return value

    return load, lambda: sorted(homes), sorted(homes)
