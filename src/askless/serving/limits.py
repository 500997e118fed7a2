"""The limits of a prediction server. The command line imports them, so nothing here is heavy."""

from dataclasses import dataclass

BYTES_PER_MB = 1_000_000


@dataclass(frozen=True)
class ServerLimits:
    """What a server refuses.

    Attributes
    ----------
    max_body_bytes, max_row_count : int
        A request with more gets status 413.
    max_queue_length : int
        While this many requests are unanswered, another gets status 429.
    body_timeout_seconds : float
        A request whose body takes longer to arrive gets status 408, and leaves the queue.
    """

    max_body_bytes: int = 4 * BYTES_PER_MB
    max_row_count: int = 1_000
    max_queue_length: int = 256
    body_timeout_seconds: float = 30


DEFAULT_LIMITS = ServerLimits()
