"""How long work reports where it is."""

from collections.abc import Callable

# Called with what is being done, and how much of it is finished (0 to 1) where that is known.
Progress = Callable[[str, float | None], None]


def silent(step: str, fraction: float | None) -> None:
    """The default: report nothing."""
