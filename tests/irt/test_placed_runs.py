"""Own and erratic runs are placed on a bank's fit, and change nothing in it."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

from benchmetry.assets.audit import audit_responses
from benchmetry.assets.comparison import compare_runs
from benchmetry.assets.irt import fit_items, link_scales, place_runs
from benchmetry.assets.report_cards import write_report_cards
from benchmetry.irt.erratic import erratic_runs
from benchmetry.runner.stage import FITTED_TABLES
from benchmetry.tables import declared_tables
from support.audit_stages import run_stages
from support.catalogue import catalogue, responses, score

N_ITEMS = 150
SLOPES, DIFFICULTIES = np.random.default_rng(0).lognormal(0.3, 0.3, N_ITEMS), np.linspace(-2, 2, N_ITEMS)
KNOWN, NEW = np.linspace(-1.7, 1.7, 30), np.linspace(-1.5, 1.5, 12)


def answers(abilities, seed, floor=0.0):
    chances = floor + (1 - floor) * expit(SLOPES * (np.asarray(abilities)[:, None] - DIFFICULTIES))
    return 1.0 * (np.random.default_rng(seed).random(chances.shape) < chances)


def coin_flips(n, seed):
    random = np.random.default_rng(seed)
    return 1.0 * (random.random((n, N_ITEMS)) < random.uniform(0.2, 0.8, (n, 1)))


def rows(prefix, scores, source, **others):
    return [
        row for at, each in enumerate(scores) for row in responses(f"{prefix}{at:02}", each, source=source, **others)
    ]


def analysed(results, **given):
    found = catalogue(settings={"reference": ["board"]}, read_responses=results, **given)
    tables = {declared_tables()[name]: frame for name, frame in found.items() if name != "notes"}
    stages = (fit_items, place_runs, compare_runs, audit_responses, write_report_cards)
    made = run_stages(tables, stages, benchmark="x")
    return made | {"notes": made["notes"] + [text for _, text in found["notes"]]}


BOARD = rows("known", answers(KNOWN, 1), "board", harness="plain")


@pytest.fixture(scope="module")
def alone():
    return analysed(BOARD)


@pytest.fixture(scope="module")
def with_own():
    return analysed(
        [
            *BOARD,
            *rows("new", answers(NEW, 2), "ours"),
            *rows("junk", coin_flips(40, 3), "ours"),
            *rows("twin", answers(KNOWN, 1)[:1], "ours"),
            # The reference's own models: under another harness, on further items, and copied from it.
            *rows("known", answers([0], 4), "ours", harness="agent"),
            *responses("known01", [1, 0] * 100, start=N_ITEMS, source="ours", harness="plain"),
            *responses("known02", answers(KNOWN, 1)[2], source="a copy"),
        ],
        read_scores=[score("known03", 99.0, source="ours", harness="plain")],
        read_items=[{"source": "ours", "benchmark": "x", "item": "q000", "subset": "mine"}],
    )


def test_own_data_leaves_the_fits_inputs_as_they_were_so_no_fit_is_repeated(alone, with_own):
    for table in FITTED_TABLES:
        assert_frame_equal(alone[table.name], with_own[table.name], check_exact=True)


@pytest.mark.parametrize(
    "name", ["item_parameters", "irt_fits", "item_audit", "benchmark_audit", "audit_findings", "benchmarks"]
)
def test_own_runs_change_no_row_about_the_bank(alone, with_own, name):
    assert alone[name].height
    assert_frame_equal(alone[name], with_own[name], check_exact=True)


@pytest.mark.parametrize(
    "name", ["runs", "abilities", "run_audit", "run_neighbours", "surprising_responses", "pairwise_decisions"]
)
def test_own_runs_only_add_rows(alone, with_own, name):
    before, after = (set(each[name].rows()) for each in (alone, with_own))
    assert before and before < after


def test_placed_runs_recover_their_planted_abilities(with_own):
    placed = with_own["abilities"].filter(pl.col("run").str.starts_with("new")).sort("run")
    truth = NEW / KNOWN.std()
    assert set(placed["placed"]) == {"own"} and np.abs(placed["ability"].to_numpy() - truth).mean() < 0.17
    assert ((placed["ability_lo"].to_numpy() < truth) & (truth < placed["ability_hi"].to_numpy())).sum() >= 9


def test_a_run_with_a_fitted_runs_answers_lands_beside_it_and_is_found_to_be_its_kin(with_own):
    ability = dict(with_own["abilities"].select("run", "ability").rows())
    twin = with_own["runs"].filter(model="twin00")["run"].item()
    assert ability[twin] == pytest.approx(ability["known00"], abs=0.1)
    assert with_own["run_neighbours"].filter("stands_out", run=twin, neighbour="known00").height


def test_own_junk_is_judged_against_the_reference_however_much_there_is(with_own):
    audit = with_own["run_audit"]
    assert audit.filter(pl.col("run").str.starts_with("junk"))["misfit"].all()
    assert not audit.filter(pl.col("run").str.starts_with("new"))["misfit"].any()
    assert abs(audit.filter(pl.col("run").str.starts_with("new"))["relative_fit"].mean()) < 0.8


def test_an_own_run_does_not_depend_on_other_own_runs(with_own):
    one = analysed([*BOARD, *rows("new", answers(NEW, 2)[:1], "ours")])
    for name in ("abilities", "run_audit"):
        assert_frame_equal(one[name].filter(run="new00"), with_own[name].filter(run="new00"))


def test_items_that_the_reference_lacks_are_named_in_a_note(with_own):
    assert any("answered items that no fitted run did" in note for note in with_own["notes"])


def test_a_bank_with_too_few_reference_runs_is_fitted_on_all():
    found = analysed([*rows("known", answers(KNOWN[:4], 1), "board"), *rows("new", answers(NEW, 2), "ours")])
    assert found["irt_fits"]["n_models"].item() == 16 and not found["runs"]["placed"].count()


def test_erratic_runs_within_the_reference_leave_the_items_alone(alone):
    found = analysed([*BOARD, *rows("junk", coin_flips(30, 5), "board", harness="plain")])
    erratic = found["abilities"].filter(placed="erratic")["run"]
    assert erratic.len() >= 25 and erratic.str.starts_with("junk").all()
    for parameter, least in (("difficulty", 0.98), ("discrimination", 0.7)):
        assert np.corrcoef(*(each["item_parameters"][parameter] for each in (alone, found)))[0, 1] > least
    assert any(note.startswith("Erratic answers: junk") for note in found["notes"])


def test_the_same_runs_are_erratic_whether_they_come_whole_or_in_shards_that_overlap():
    known = rows("known", answers(KNOWN[2::3], 0), "board")
    coins = [responses(f"coin{at}", flips, source="board") for at, flips in enumerate(coin_flips(4, 0))]
    whole = [row for coin in coins for row in coin]
    shards = [row for coin in coins for row in (*coin[:-25], *(each | {"source": "resumed"} for each in coin[25:]))]
    found = [catalogue(read_responses=known + each)["runs"].filter(placed="erratic")["run"] for each in (whole, shards)]
    assert found[0].len() >= 2
    assert found[1].to_list() == found[0].to_list()


def as_runs(scores):
    return [(np.arange(len(row)), row) for row in scores]


@pytest.mark.parametrize("seed", range(10))
def test_no_run_that_follows_the_curves_is_erratic(seed):
    abilities = np.random.default_rng(seed).normal(0, 2, 60)
    assert not erratic_runs(as_runs(answers(abilities, seed))).any()
    for chance in (0.25, None):
        assert not erratic_runs(as_runs(answers(abilities, seed, floor=0.25)), chance).any()


def test_own_runs_link_an_own_bank_but_not_two_of_the_references():
    def links(results):
        parts = [analysed(each) for each in results]
        tables = {
            declared_tables()[name]: pl.concat(
                part[name].with_columns(benchmark=pl.lit(bank)) for bank, part in zip("abc", parts, strict=True)
            )
            for name in ("abilities", "item_parameters")
        }
        return run_stages(tables, [link_scales])["scale_links"].filter(via="models", source_benchmark="a")

    second, own = rows("known", answers(KNOWN, 6), "board"), rows("new", answers(NEW, 7), "ours")
    found = links([BOARD + own, second + own, [*own, *responses("known00", [1, 0], source="board")]])
    assert dict(found.select("target_benchmark", "n_shared").rows()) == {"b": 30, "c": 13}
