"""Comparisons in which float error never moves a value that is exactly on a threshold."""

_SLACK = 1e-9


def reaches(value: float, threshold: float | None) -> bool:
    return threshold is not None and value >= threshold - _SLACK


def exceeds(value: float, threshold: float) -> bool:
    return value > threshold + _SLACK


def settled(value: float) -> float:
    """A sort key under which values that differ only by float error tie."""
    return round(value, 9)
