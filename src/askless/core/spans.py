"""A labelled range of characters."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Span:
    """`text[start:end]` has the label `label`. Offsets count code points, as Python does."""

    start: int
    end: int
    label: str
