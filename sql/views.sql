-- DuckDB 1.4 must be able to run all of this, so use only the functions that it has.
CREATE MACRO version_as_of(day) AS (
    SELECT version FROM main.versions WHERE as_of <= day::DATE
    ORDER BY is_current DESC, as_of DESC, version DESC LIMIT 1
);
COMMENT ON MACRO version_as_of IS 'version_as_of(day): the number of the version in effect on a date. It follows a rollback.';

CREATE MACRO table_as_of(table_name, day) AS TABLE
SELECT * EXCLUDE (version) FROM query_table('history.' || table_name) WHERE version = version_as_of(day);
COMMENT ON MACRO TABLE table_as_of IS 'table_as_of(name, day): any table as it stood on a date.';

CREATE VIEW leaderboard AS
SELECT rank, rank_lo, rank_hi, model, ability, lo, hi, n_measured, caution
FROM main.overall_abilities
ORDER BY rank NULLS LAST, ability DESC, model;
COMMENT ON VIEW leaderboard IS 'Models by overall ability, from measured scores alone.';
COMMENT ON COLUMN leaderboard.rank IS
    'The place; NULL for a model with too few measured scores, or not linked to the main group.';
COMMENT ON COLUMN leaderboard.rank_lo IS 'The best place that the intervals allow.';
COMMENT ON COLUMN leaderboard.rank_hi IS 'The worst place that the intervals allow.';
COMMENT ON COLUMN leaderboard.model IS 'The model.';
COMMENT ON COLUMN leaderboard.ability IS 'Its ability, on the scale that `overall_fit` describes.';
COMMENT ON COLUMN leaderboard.lo IS 'The lower end of the 90% interval.';
COMMENT ON COLUMN leaderboard.hi IS 'The upper end of the 90% interval.';
COMMENT ON COLUMN leaderboard.n_measured IS 'Its measured scores.';
COMMENT ON COLUMN leaderboard.caution IS 'Why this row deserves less trust, if it does.';

CREATE VIEW leaderboard_with_estimates AS
SELECT completed_rank AS rank, completed_rank_lo AS rank_lo, completed_rank_hi AS rank_hi, model,
    completed_ability AS ability, completed_lo AS lo, completed_hi AS hi, n_measured, n_estimated, caution
FROM main.overall_abilities
ORDER BY completed_rank NULLS LAST, ability DESC, model;
COMMENT ON VIEW leaderboard_with_estimates IS 'Models by overall ability, from measured and estimated scores.';
COMMENT ON COLUMN leaderboard_with_estimates.rank IS
    'The place; NULL for a model with too few measured scores, or not linked to the main group.';
COMMENT ON COLUMN leaderboard_with_estimates.rank_lo IS 'The best place that the intervals allow.';
COMMENT ON COLUMN leaderboard_with_estimates.rank_hi IS 'The worst place that the intervals allow.';
COMMENT ON COLUMN leaderboard_with_estimates.model IS 'The model.';
COMMENT ON COLUMN leaderboard_with_estimates.ability IS 'Its ability, on the scale that `overall_fit` describes.';
COMMENT ON COLUMN leaderboard_with_estimates.lo IS 'The lower end of the 90% interval.';
COMMENT ON COLUMN leaderboard_with_estimates.hi IS 'The upper end of the 90% interval.';
COMMENT ON COLUMN leaderboard_with_estimates.n_measured IS 'Its measured scores.';
COMMENT ON COLUMN leaderboard_with_estimates.caution IS 'Why this row deserves less trust, if it does.';
COMMENT ON COLUMN leaderboard_with_estimates.n_estimated IS 'Its estimated scores.';

CREATE MACRO benchmark_leaderboard(benchmark_name, estimates := false) AS TABLE
SELECT rank() OVER (ORDER BY CASE WHEN b.higher_is_better THEN -c.score ELSE c.score END) AS rank, c.model, c.score, c.lo, c.hi, c.tier
FROM main.completed_scores AS c JOIN main.benchmarks AS b USING (benchmark)
WHERE c.benchmark = benchmark_name AND (estimates OR c.tier = 'measured')
ORDER BY rank, c.model;
COMMENT ON MACRO TABLE benchmark_leaderboard IS
    'benchmark_leaderboard(benchmark, estimates := false): the models on one benchmark, best first.';

CREATE MACRO model_profile(model_name) AS TABLE
SELECT c.benchmark, b.capability, c.score, c.lo, c.hi, c.tier,
    count(*) FILTER (CASE WHEN b.higher_is_better THEN s.score > c.score ELSE s.score < c.score END) AS n_better,
    count(*) AS n_measured
FROM main.completed_scores AS c JOIN main.benchmarks AS b USING (benchmark) JOIN main.scores AS s USING (benchmark)
WHERE c.model = model_name
GROUP BY c.benchmark, b.capability, c.score, c.lo, c.hi, c.tier
ORDER BY list_position(['measured', 'high', 'medium', 'low'], c.tier), b.capability, c.benchmark;
COMMENT ON MACRO TABLE model_profile IS
    'model_profile(model): a model''s measured and estimated scores, and how many measured models do better.';

CREATE MACRO score_changes(old_version, new_version) AS TABLE
SELECT model, benchmark, a.score AS old_score, b.score AS new_score, b.score - a.score AS change,
    a.tier AS old_tier, b.tier AS new_tier
FROM (FROM history.completed_scores WHERE version = old_version) AS a
FULL JOIN (FROM history.completed_scores WHERE version = new_version) AS b USING (model, benchmark)
WHERE a.score IS DISTINCT FROM b.score OR a.tier IS DISTINCT FROM b.tier
ORDER BY abs(change) DESC NULLS LAST, model, benchmark;
COMMENT ON MACRO TABLE score_changes IS 'score_changes(old, new): the cells that differ between two versions.';

CREATE VIEW live_accuracy AS
SELECT tier, count(*) AS n_cells, median(abs(error)) AS median_error, avg(abs(error)) AS mean_error,
    avg((abs(error) <= 5)::INTEGER) AS within_5, avg((abs(error) <= 10)::INTEGER) AS within_10,
    avg(inside::INTEGER) AS coverage
FROM main.track_record
WHERE unit = 'percent'
GROUP BY tier
ORDER BY list_position(['high', 'medium', 'low'], tier);
COMMENT ON VIEW live_accuracy IS 'How earlier estimates of percent scores fared once they were measured, by tier.';
COMMENT ON COLUMN live_accuracy.tier IS 'The tier that the estimates had.';
COMMENT ON COLUMN live_accuracy.n_cells IS 'Estimates that have since been measured.';
COMMENT ON COLUMN live_accuracy.median_error IS 'Their median absolute error, in points.';
COMMENT ON COLUMN live_accuracy.mean_error IS 'Their mean absolute error, in points.';
COMMENT ON COLUMN live_accuracy.within_5 IS 'The share within 5 points; `high` promises 0.9.';
COMMENT ON COLUMN live_accuracy.within_10 IS 'The share within 10 points; `medium` promises 0.9.';
COMMENT ON COLUMN live_accuracy.coverage IS 'The share inside their 90% interval.';
