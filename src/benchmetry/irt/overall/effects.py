"""What a score's logit is made of, so that variants share strength and related scores do not count many times.

    ability[v]     = level[released model of v] + variant[v] + effort[v] . slopes
    skill[v, c]    = ability[v] + strength[released model of v, c]
    standing[v, b] = skill[v, capability of b] + testlet[released model of v, view] + (by maker - usual) x gap

Levels, variants, strengths and testlets are independent normal random effects. A view is a maker's own reports, or
else a suite. `usual` is the share of the benchmark's scores that makers reported, so its curve is for whoever usually
runs it. Effort is centred within each released model, so its slopes are learned only from siblings.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from benchmetry.irt.overall.matrix import MAKER, Floats, Indices, SparseScores
from benchmetry.stats.keyed import codes

# The kinds of random effect, each with its own variance. Each capability's strengths are a further kind.
LEVEL, VARIANT, SUITE, STRENGTH = "level", "variant", "suite", "strength in "
# Prior standard deviations, in those of the models' levels: one step of effort, an unstated effort, no reasoning, and
# the gap between a maker's report and an independent run.
COVARIATE_SD = np.array([0.2, 0.3, 0.3, 0.3])
MIDDLE_EFFORT = 3.5


@dataclass(frozen=True)
class Design:
    """Which random effects make up each ability, skill and cell, and the covariates of each variant and cell.

    Each effect has its `kind`, an index into `kinds`, and the released model whose `block` it is in. Levels come last,
    which keeps each block's Cholesky factor sparse. An effect's `key` is the same in every matrix that has it.
    """

    ability: csr_array
    skill: csr_array
    cell: csr_array
    variant_covariates: Floats
    cell_covariates: Floats
    kinds: list[str]
    kind: Indices
    block: Indices
    key: Indices

    @classmethod
    def of(cls, matrix: SparseScores, usual_by_maker: Floats, *, pooled: bool, strengths: bool) -> "Design":
        """Unless `pooled`, each variant stands alone with only a level. Without `strengths`, a skill is the ability."""
        cells = matrix.cells
        released = matrix.released_model if pooled else np.arange(len(matrix.models))
        capability = matrix.skills["capability"]
        strength = (STRENGTH + capability).to_numpy() if strengths else np.full(len(capability), None)
        view = np.where(cells.by_maker, MAKER, matrix.benchmarks["suite"].gather(cells.benchmark).to_numpy())
        has_siblings = np.bincount(released)[released] > 1
        effects = [
            _effects(released[cells.model], np.where(cells.by_maker, MAKER, SUITE), view if pooled else None),
            _effects(released[matrix.skill_model], strength, strength),
            _effects(released, VARIANT, matrix.models.set(pl.Series(~has_siblings), None).to_numpy()),
            _effects(released, LEVEL, LEVEL).sort("block"),
        ]
        listed = pl.concat(effects).drop("row").unique(maintain_order=True).with_row_index("effect")
        testlet, by_capability, variant, level = (
            _indicator(rows.join(listed, on=["block", "kind", "name"]), height, listed.height)
            for rows, height in zip(effects, map(len, (view, strength, released, released)), strict=True)
        )
        ability = level + variant
        skill = ability[matrix.skill_model] + by_capability
        effort = pooled * _centred_effort(matrix.variants)
        reported = pooled * (cells.by_maker - usual_by_maker[cells.benchmark])
        kinds, kind = np.unique(listed["kind"].to_numpy(), return_inverse=True)
        owners = matrix.variants["canonical" if pooled else "model"].unique().sort()
        return cls(
            ability,
            skill,
            skill[cells.skill] + testlet,
            np.c_[effort, np.zeros(len(effort))],
            np.c_[effort[cells.model], reported],
            kinds.tolist(),
            kind,
            listed["block"].to_numpy().astype(np.intp),
            codes(owners.gather(listed["block"]) + "\n" + listed["kind"] + "\n" + listed["name"]),
        )

    @property
    def levels(self) -> Indices:
        """The position of each block's level."""
        return np.flatnonzero(self.kind == self.kinds.index(LEVEL))

    def inverse_root(self, precision: csr_array) -> csr_array:
        """R with R'R = the inverse of the effects' block-diagonal precision. Blocks of one size are done together."""
        order, sizes = np.argsort(self.block, kind="stable"), np.bincount(self.block)
        starts, place = np.cumsum(sizes) - sizes, np.argsort(order)
        place -= starts[self.block]
        entries, parts = precision.tocoo(), []
        block = self.block[entries.row]
        for size in np.unique(sizes):
            blocks, mine = np.flatnonzero(sizes == size), np.flatnonzero(sizes[block] == size)
            dense = np.zeros((len(blocks), size, size))
            at = np.searchsorted(blocks, block[mine]), place[entries.row[mine]], place[entries.col[mine]]
            dense[at] = entries.data[mine]
            # The transpose is upper triangular, so that the inversion exchanges no rows and zeros stay zeros.
            roots = np.linalg.inv(np.linalg.cholesky(dense).transpose(0, 2, 1))
            which, column, row = np.nonzero(roots)
            first = starts[blocks[which]]
            parts.append((roots[which, column, row], order[first + row], order[first + column]))
        values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        return csr_array((values, (rows, columns)), precision.shape)


def _effects(block: Indices, kind: object, name: object) -> pl.DataFrame:
    """For each row that has a name, the effect that it takes."""
    labels = {
        label: pl.Series(np.broadcast_to(np.array(values, object), block.shape).tolist(), dtype=pl.String)
        for label, values in {"kind": kind, "name": name}.items()
    }
    return pl.DataFrame({"block": block, **labels}).with_row_index("row").drop_nulls("name")


def _indicator(rows: pl.DataFrame, height: int, width: int) -> csr_array:
    return csr_array((np.ones(rows.height), (rows["row"].to_numpy(), rows["effect"].to_numpy())), (height, width))


def _centred_effort(variants: pl.DataFrame) -> Floats:
    level = pl.col("effort_level")
    terms = {"level": level.fill_null(MIDDLE_EFFORT), "unstated": level.is_null(), "none": level.eq_missing(0)}
    centred = pl.all().exclude("canonical").cast(pl.Float64)
    return variants.select("canonical", **terms).select(centred - centred.mean().over("canonical")).to_numpy()
