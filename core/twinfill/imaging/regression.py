"""Robust linear regression, by iteratively reweighted least squares (IRLS)."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

Model = TypeVar("Model")


def geman_mcclure(squared: np.ndarray) -> np.ndarray:
    """The weight of a residual, given its square in units of the tolerance. Far outliers count for nothing."""
    return 1 / (1 + squared) ** 2


def cauchy(squared: np.ndarray) -> np.ndarray:
    """Gentler than `geman_mcclure`, for when the first guess may be far off."""
    return 1 / (1 + squared)


def tukey(squared: np.ndarray) -> np.ndarray:
    """Past the tolerance a residual has no say at all."""
    return np.square(1 - squared.clip(0, 1))


def correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Pearson's, of (n,) samples, or of (n, channels) pooled."""
    shares = np.full(len(first), 1 / len(first)) if weights is None else weights / weights.sum()
    first, second = (side - shares @ side for side in (first, second))
    spreads = np.sum(shares @ first**2) * np.sum(shares @ second**2)
    return float(np.sum(shares @ (first * second)) / (spreads**0.5 + 1e-20))


def ridge_regression(terms: np.ndarray, values: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    """Coefficients (k, ...) for terms (n, k), values (n, ...) and weights (n,)."""
    weighted = terms.T * weights
    return np.linalg.solve(weighted @ terms + ridge * np.eye(len(weighted)), weighted @ values)


def irls(
    solve: Callable[[np.ndarray], Model],
    squared_residuals: Callable[[Model], np.ndarray],
    start: Model,
    tolerances: Iterable[float],
    kernel: Callable[[np.ndarray], np.ndarray] = geman_mcclure,
) -> Model:
    """Refit a model once for each tolerance. `solve` takes each sample's robust weight, from 0 to 1."""
    model = start
    for tolerance in tolerances:
        model = solve(kernel(squared_residuals(model) / tolerance**2))
    return model


def robust_regression(
    terms: np.ndarray,
    values: np.ndarray,
    tolerances: Iterable[float],
    *,
    ridge: float,
    weights: np.ndarray | float = 1.0,
    start: np.ndarray | None = None,
    kernel: Callable[[np.ndarray], np.ndarray] = geman_mcclure,
) -> np.ndarray:
    """`ridge_regression` that ignores outliers. Without `start`, it begins from the plain fit."""

    def solve(robust: np.ndarray) -> np.ndarray:
        return ridge_regression(terms, values, weights * robust, ridge)

    def squared_residuals(coefficients: np.ndarray) -> np.ndarray:
        return np.square(values - terms @ coefficients).reshape(len(terms), values[:1].size).sum(1)

    return irls(solve, squared_residuals, solve(np.ones(len(terms))) if start is None else start, tolerances, kernel)
