import numpy as np
import pytest

from benchmetry import irt
from benchmetry.irt.fitting import point_estimates, rough_fits
from benchmetry.irt.responses import Responses


def banks(missing):
    """Simulated banks of one shape that need different grids and numbers of steps."""
    kinds = [{}, {"slope_spread": 1.2}, {"shape": "bimodal"}, {"difficulty": 2.5}]
    return [irt.simulate(25, 60, seed=seed, missing=missing, **kind).responses for seed, kind in enumerate(kinds)]


@pytest.mark.parametrize("missing", [0, 0.2])
def test_fits_that_step_together_end_where_each_would_alone(missing):
    alone = [irt.fit(bank) for bank in banks(missing)]
    assert len({fit.iterations for fit in alone}) > 1
    for fit, together in zip(alone, point_estimates(list(map(Responses.of, banks(missing)))), strict=True):
        np.testing.assert_allclose(together.predict(), fit.predict(), atol=1e-7)


@pytest.mark.parametrize(("model", "guessing"), [("1pl", None), ("3pl", None), ("3pl", 0.25)])
def test_so_do_rough_fits_of_the_other_curves(model, guessing):
    parts = list(map(Responses.of, banks(0.2)))
    for part, together in zip(parts, rough_fits(parts, model, guessing), strict=True):
        np.testing.assert_allclose(together.predict(), rough_fits([part], model, guessing)[0].predict(), atol=1e-7)
