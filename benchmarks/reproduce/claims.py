"""The rows of a table of published claims."""

from numpy.typing import ArrayLike

from benchmarks.tables import Header, format_mean_and_std

CLAIM_HEADER = Header(["Claim", "Published", "Measured", "Verdict"])


def format_claim(statement: str, published: str, measured: str, is_confirmed: bool) -> list[str]:
    """Return the cells of one claim."""
    return [statement, published, measured, "holds" if is_confirmed else "doesn't hold"]


def format_comparison(first_scores: ArrayLike, second_scores: ArrayLike) -> str:
    """Return the means and standard deviations of two methods' runs."""
    return f"{format_mean_and_std(first_scores)} against {format_mean_and_std(second_scores)}"
