"""Comparisons in which float error never moves a value that is exactly on a threshold."""

_SLACK = 1e-9


def reaches(value: float, threshold: float | None) -> bool:
    """Whether the value is at or above the threshold. False if there is no threshold."""
    return threshold is not None and value >= threshold - _SLACK


def exceeds(value: float, threshold: float) -> bool:
    return value > threshold + _SLACK


def without_float_error(value: float) -> float:
    """The value rounded, so that values which differ only by float error are equal."""
    return round(value, 9)
