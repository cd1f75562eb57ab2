"""One colour that changed on its own between two shots, as a sky does. No rising curve can follow that."""

from collections.abc import Iterator

import numpy as np

from twinfill.imaging.regression import ridge_regression

CLUSTERS = (2, 4)
SHARES = (0.05, 0.7)
"""Of the samples. Less may be a passer-by, who would be bleached."""
STEEPNESS = 3.0
"""Higher leaves less of the sky's tint on bright walls, and a harder edge between them."""


def sky_candidates(seen: np.ndarray, wanted: np.ndarray) -> Iterator[np.ndarray]:
    """For each plain cluster of the (n, 3) pairs, a plane (4,) in the reference's colours that parts it from the rest.

    The plane's value, clipped to 0..1, says how far a colour belongs to the cluster.
    """
    from sklearn.cluster import KMeans  # Slow to load, and photos of one day never need it.

    pairs = np.hstack([side / (side.std() + 1e-9) for side in (seen, wanted)])
    terms = np.c_[seen, np.ones(len(seen))]
    for count in CLUSTERS:
        labels = KMeans(count, n_init=1, random_state=0).fit_predict(pairs)
        clusters = [labels == n for n in range(count) if SHARES[0] < np.mean(labels == n) < SHARES[1]]
        for member in sorted(clusters, key=lambda member: pairs[member].var(0).sum())[:2]:
            balance = np.where(member, 1 / member.sum(), 1 / (~member).sum())
            yield STEEPNESS * ridge_regression(terms, member - 0.5, balance, 1e-3 * seen.var()) + (0, 0, 0, 0.5)
