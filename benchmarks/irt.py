"""Speed, memory and accuracy of the 2PL on simulated banks, beside PyPI mirt in the same run."""

import time

import numpy as np
from measure import measure, print_table
from scipy.special import expit

from benchmetry import irt

REPEATS = 3
ROWS_AT_ONCE = 250


def bank(n_models: int, n_items: int) -> tuple[np.ndarray, np.ndarray, irt.Items]:
    """Built in slices, so that the peak memory is that of the responses and the fit."""
    random = np.random.default_rng(0)
    ability, slope = random.normal(size=n_models), random.lognormal(0.2, 0.4, n_items)
    items = irt.Items(slope, -slope * random.normal(0, 1.2, n_items))
    responses = np.empty((n_models, n_items))
    for start in range(0, n_models, ROWS_AT_ONCE):
        chances = items.probability(ability[start : start + ROWS_AT_ONCE])
        responses[start : start + ROWS_AT_ONCE] = random.random(chances.shape) < chances
    return responses, ability, items


def ours(responses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    fit = irt.fit(responses)
    return fit.ability, fit.discrimination, fit.intercept


def theirs(responses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    import mirt

    fit = mirt.fit_mirt(responses, model="2PL", compute_standard_errors=False)
    ability = np.ravel(mirt.fscores(fit, responses, method="MAP").theta)
    slope, difficulty = (np.ravel(fit.model.parameters[name]) for name in ("discrimination", "difficulty"))
    return ability, slope, -slope * difficulty


def timed(tool: str, n_models: int, n_items: int, missing: float, repeats: int) -> tuple[float, float, float]:
    """The median wall and CPU seconds of the fit alone, and its probability error on the first models."""
    responses, ability, items = bank(n_models, n_items)
    if missing:
        responses[np.random.default_rng(1).random(responses.shape, np.float32) < missing] = np.nan
    if tool == "PyPI mirt":
        import mirt  # noqa: F401 (imported before the clock starts)

        responses = responses.astype(int)
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        estimated, slope, intercept = (theirs if tool == "PyPI mirt" else ours)(responses)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    error = expit(estimated[:100, None] * slope + intercept) - items.probability(ability[:100])
    return *np.median(times, axis=0), float(np.sqrt(np.mean(error**2)))


if __name__ == "__main__":
    cases = [
        ("PyPI mirt", 100, 34_000, 0.0, REPEATS),
        ("Benchmetry", 100, 34_000, 0.0, REPEATS),
        ("Benchmetry", 100, 34_000, 0.2, REPEATS),
        ("Benchmetry", 5000, 30_000, 0.0, 1),
        ("Benchmetry", 5000, 30_000, 0.2, 1),
    ]
    results = [measure(timed, *case) for case in cases]
    peer_seconds = results[0].value[0]
    print_table(
        [
            {
                "tool": tool,
                "bank": f"{n_models:,} x {n_items:,}" + (f", {missing:.0%} missing" if missing else ""),
                "seconds": result.value[0],
                "CPU seconds": result.value[1],
                "times mirt's speed": peer_seconds / result.value[0] if (n_models, missing) == (100, 0) else None,
                "peak MB": result.peak_mb,
                "probability RMSE": result.value[2],
            }
            for (tool, n_models, n_items, missing, _), result in zip(cases, results, strict=True)
        ]
    )
