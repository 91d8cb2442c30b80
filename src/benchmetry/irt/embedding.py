"""Abilities and item embeddings, learned end to end by gradient descent."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, logit

from benchmetry.errors import TooLittleData
from benchmetry.irt.concerns import DISCONNECTED, is_connected
from benchmetry.irt.items import Items
from benchmetry.irt.responses import Responses
from benchmetry.irt.text.features import ItemContent, Vectoriser
from benchmetry.stats.arrays import Array
from benchmetry.text import counted
from benchmetry.threads import one_thread

N_DIMENSIONS = 4
NO_ERRORS = "This estimator has no standard errors; `fit` gives them."
# Prior deviations of an item's own loadings and intercept, and of a feature's weight as a share of those.
_LOADING_SD, _INTERCEPT_SD, _WEIGHT_SHARE = 0.35, 1.5, 0.5
_MOST_STEPS, _TOLERANCE = 300, 3e-5


@dataclass(frozen=True, repr=False, eq=False)
class Embedding:
    """logit = model_embeddings @ item_embeddings.T + intercept. Nothing here has a standard error.

    `ability` is each model's mean logit, scaled to mean 0 and deviation 1.
    """

    model_embeddings: Array
    item_embeddings: Array
    intercept: Array
    ability: Array
    converged: bool
    warnings: tuple[str, ...]

    @property
    def items(self) -> Items:
        """Each item's curve along `ability`."""
        slope = self.item_embeddings @ (self.ability @ self.model_embeddings) / len(self.ability)
        return Items(slope, self.intercept, ability_range=(self.ability.min(), self.ability.max()))

    def predict(self) -> Array:
        """Each model's chance of success on each item, also on one that has only a text."""
        return expit(self.model_embeddings @ self.item_embeddings.T + self.intercept)

    def __repr__(self) -> str:
        size = f"{counted(len(self.ability), 'model')} x {counted(len(self.intercept), 'item')}"
        heading = f"Embedding of {size} in {counted(self.item_embeddings.shape[1], 'dimension')}"
        return "\n".join([heading, *(f"Warning: {warning}" for warning in self.warnings)])


def fit_embedding(
    responses: ArrayLike,
    texts: ArrayLike | None = None,
    *,
    n_dimensions: int = N_DIMENSIONS,
    subsets: ArrayLike | None = None,
    embeddings: ArrayLike | None = None,
    trials: ArrayLike | None = None,
) -> Embedding:
    """Fit logit P_ij = u_i . v_j + b_j, with (v_j, b_j) = m + W x_j + e_j, all at once by L-BFGS.

    x_j holds the features of `fit_text`, so that an item's representation is learned from the responses themselves,
    as in amortised calibration (Truong and others, 2025). Without `texts` it is matrix factorisation. The loss is the
    log loss with normal priors on e and W, and each dimension of u is standardised. The result is one posterior mode.
    """
    data, features = Responses.of(responses, trials), None
    if n_dimensions < 1:
        raise ValueError(f"n_dimensions must be at least 1, not {n_dimensions}")
    if texts is None and (subsets is not None or embeddings is not None):
        raise ValueError("subsets and embeddings need texts, which may be empty strings")
    if texts is not None:
        content = ItemContent.of(texts, subsets, embeddings, data.n_items)
        vectoriser, features = Vectoriser.fit(content)
        member = sparse.eye_array(len(vectoriser.subsets) + 1, format="csr")[vectoriser.groups(content)]
        features = sparse.hstack([features, member], format="csr", dtype=np.float32)
    return embed(data, n_dimensions, features)


@one_thread()
def embed(data: Responses, size: int = N_DIMENSIONS, features: sparse.csr_array | None = None) -> Embedding:
    size = min(size, *(int(np.count_nonzero(each)) - 1 for each in (data.model_attempts, data.item_attempts)))
    if size < 1:
        raise TooLittleData("An embedding needs responses from at least 2 models on at least 2 items.")
    network = _Network(data, size, sparse.csr_array((data.n_items, 0)) if features is None else features)
    options = {"maxiter": _MOST_STEPS, "ftol": _TOLERANCE, "maxcor": 6}
    found = scipy.optimize.minimize(network.loss, network.start(), jac=True, method="L-BFGS-B", options=options)
    models, _, terms = network.forward(found.x)
    ability = _standardised(models @ terms[:, :-1].mean(axis=0))[0]
    concerns = {NO_ERRORS: True, "The loss was still falling.": not found.success, DISCONNECTED: not is_connected(data)}
    warnings = tuple(text for text, holds in concerns.items() if holds)
    return Embedding(models, terms[:, :-1], terms[:, -1], ability, bool(found.success), warnings)


def _standardised(values: Array) -> tuple[Array, Array]:
    spread = np.sqrt(values.var(axis=0) + 1e-9)
    return (values - values.mean(axis=0)) / spread, spread


class _Network:
    """The parameters u, m, e and W lie in one vector, each in units of its rough posterior deviation."""

    def __init__(self, data: Responses, size: int, features: sparse.csr_array) -> None:
        self.data, self.features, self.attempts = data, features, data.weights().astype(data.credit.dtype)
        self.prior_sd = np.append(np.full(size, _LOADING_SD), _INTERCEPT_SD)
        information = 0.15 * data.item_attempts[:, None]
        self.units = [
            np.tile((1 + 0.15 * data.model_attempts[:, None]) ** -0.5, size),
            np.full((1, size + 1), (1 + information.sum()) ** -0.5),
            (information + self.prior_sd**-2) ** -0.5,
            (features.power(2).T @ information + (_WEIGHT_SHARE * self.prior_sd) ** -2) ** -0.5,
        ]
        self.ends = np.cumsum([unit.size for unit in self.units])[:-1]

    def start(self) -> Array:
        """Abilities from the accuracies and the residuals' leading patterns, and intercepts from the pass rates."""
        data, (models, mean, own, weights) = self.data, (np.zeros_like(unit) for unit in self.units)
        rate = (data.item_credit + 0.5) / (data.item_attempts + 1)
        residual = data.credit - self.attempts * rate.astype(data.credit.dtype)
        models[:, 0] = residual.sum(axis=1) / np.maximum(data.model_attempts, 1)
        models[:, 1:] = np.sin(np.outer(data.model_credit, np.arange(1, models.shape[1])))
        for _ in range(4):
            models[:, 1:] = np.linalg.qr(models)[0][:, 1:]
            models[:, 1:] = residual @ (residual.T @ models[:, 1:].astype(residual.dtype))
        models[:, 1:] = np.linalg.qr(models)[0][:, 1:]
        mean[0, 0], mean[0, -1] = 1, logit(rate).mean()
        own[:, -1] = (logit(rate) - mean[0, -1]) * (data.item_attempts > 0)
        parts = _standardised(models)[0], mean, own, weights
        return np.concatenate([(part / unit).ravel() for part, unit in zip(parts, self.units, strict=True)])

    def _parts(self, vector: Array) -> list[Array]:
        parts = zip(np.split(vector, self.ends), self.units, strict=True)
        return [part.reshape(unit.shape) * unit for part, unit in parts]

    def forward(self, vector: Array) -> tuple[Array, Array, Array]:
        """The models' embeddings, their spread before they were standardised, and each item's (v, b)."""
        raw, mean, own, weights = self._parts(vector)
        return *_standardised(raw), mean + own + self.features @ weights

    def loss(self, vector: Array) -> tuple[float, Array]:
        (models, spread, terms), (_, _, own, weights) = self.forward(vector), self._parts(vector)
        credit = self.data.credit
        inputs = np.column_stack([models, np.ones(len(models))]).astype(credit.dtype)
        logits = np.clip(inputs @ terms.T.astype(credit.dtype), -30, 30)
        odds = np.exp(logits)
        total = (self.attempts * np.log1p(odds) - credit * logits).sum(dtype=float)
        error = self.attempts * odds / (1 + odds) - credit
        by_terms, by_models = error.T @ inputs, error @ terms[:, :-1].astype(credit.dtype)
        by_raw = (by_models - by_models.mean(axis=0) - models * (by_models * models).mean(axis=0)) / spread
        own_pull, weight_pull = own / self.prior_sd**2, weights / (_WEIGHT_SHARE * self.prior_sd) ** 2
        gradients = by_raw, by_terms.sum(axis=0), by_terms + own_pull, self.features.T @ by_terms + weight_pull
        gradient = np.concatenate([(part * unit).ravel() for part, unit in zip(gradients, self.units, strict=True)])
        return float(total + (np.vdot(own, own_pull) + np.vdot(weights, weight_pull)) / 2), gradient
