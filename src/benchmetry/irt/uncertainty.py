"""Standard errors that allow for abilities and item parameters each being estimated from the other."""

import numpy as np

from benchmetry.irt.curves import NodeCurves
from benchmetry.irt.em import Solution
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array

# The information that unknown abilities take from an item falls as 1 / items, and is a few percent beyond this.
SHORT_TEST_ITEMS = 40


def ability_errors(data: Responses, found: Solution, curves: NodeCurves) -> Array:
    """Posterior deviations, widened by the share of each response that went into fitting its own item."""
    slope = found.parameters[0]
    leverage = np.minimum(curves.leverage(found.covariance), 0.9)
    assumed = curves.weight * (slope**2 + found.spread[0, 0])
    lost = data.over_items(assumed - curves.weight * slope**2 * (1 - leverage))
    share = (found.at_node * lost).sum(axis=1) * found.sd**2
    return found.sd / np.sqrt(1 - np.clip(share, 0, 0.9))


def item_covariance(data: Responses, found: Solution, curves: NodeCurves) -> Array:
    """Each item's error covariance, as parameters x parameters x items."""
    prior = found.prior
    if data.n_items <= SHORT_TEST_ITEMS and (joint := _joint_covariance(data, found, curves)) is not None:
        return joint
    covariance = found.covariance.astype(float)
    # What is unknown about the prior's mean reaches each item in proportion to how much it leans on the prior.
    reach = np.linalg.cholesky(np.linalg.inv(found.evidence + prior.centre_precision)).T @ prior.precision
    leaning = reach @ covariance
    return covariance + np.einsum("akj,bkj->abj", leaning, leaning)


def _joint_covariance(data: Responses, found: Solution, curves: NodeCurves) -> Array | None:
    """Blocks of the inverse observed information of all items together (Louis, 1982); None if it is not definite."""
    prior, at_node = found.prior, found.at_node
    size, n_items = found.parameters.shape
    mean_score = np.zeros((data.n_models, size * n_items))
    information = np.zeros((size * n_items, size * n_items))
    for node in range(at_node.shape[1]):
        residual = data.credit - data.weights() * curves.p[node]
        score = np.hstack([residual * factor for factor in curves.score_factors(node)])
        weighted = score * at_node[:, [node]]
        mean_score += weighted
        information -= weighted.T @ score
    information += mean_score.T @ mean_score

    precision, items = prior.precision, np.arange(n_items)
    information.reshape(size, n_items, size, n_items)[:, items, :, items] += found.information.T + precision
    shared = precision @ np.linalg.solve(n_items * precision + prior.centre_precision, precision)
    information -= np.kron(shared, np.ones((n_items, n_items)))
    if np.linalg.eigvalsh(information)[0] <= 0:
        return None
    return np.linalg.inv(information).reshape(size, n_items, size, n_items)[:, items, :, items].T
