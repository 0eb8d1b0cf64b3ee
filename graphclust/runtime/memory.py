"""The one place where work is refused for its size."""

from graphclust.runtime.settings import current_settings


class MemoryLimitError(MemoryError, ValueError):
    """The work would allocate more than ``memory_limit``; other options may make it fit."""


def require_memory(n_bytes: float, work: str, advice: str) -> None:
    """Refuse ``work`` if it needs more than the limit. ``advice`` names the option to change."""
    limit = current_settings().memory_limit
    if n_bytes > limit:
        raise MemoryLimitError(
            f"{work} needs about {_readable(n_bytes)}, over the memory limit of "
            f"{_readable(limit)}. {advice}, or raise the limit with "
            "graphclust.set_config(memory_limit=...)."
        )


def _readable(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.3g} MB"
