CREATE VIEW benchmark_status AS
WITH cells AS (
    SELECT
        benchmark, model, canonical, released, display_name, s.harness, u.score IS NOT NULL AS suspect,
        CASE WHEN NOT suspect THEN s.score END AS trusted,
        CASE WHEN higher_is_better THEN -trusted ELSE trusted END AS shortfall
    FROM scores AS s JOIN benchmarks USING (benchmark) JOIN model_details USING (model)
    LEFT JOIN suspect_scores AS u USING (model, benchmark)
),
-- A released model counts once, with its best variant.
best AS (
    SELECT
        benchmark, canonical, max(released) AS released, any_value(display_name) AS display_name,
        arg_min(trusted, shortfall) AS score, first(harness ORDER BY shortfall NULLS LAST, model) AS harness,
        bool_or(suspect) AS suspect,
        row_number() OVER (PARTITION BY benchmark ORDER BY min(shortfall) NULLS LAST, canonical) AS place
    FROM cells GROUP BY benchmark, canonical
),
tops AS (
    SELECT
        benchmark, count(*) AS n_models, count(score) AS n_trusted, bool_or(suspect) AS has_suspects,
        arg_min(score, place) AS best_score, arg_min(display_name, place) FILTER (score IS NOT NULL) AS best_model,
        list(DISTINCT harness ORDER BY harness) FILTER (place <= 3 AND harness <> 'unspecified') AS top_harnesses,
        round(avg(score) FILTER (place <= 3), 6) AS top_score, max(released) AS newest_model,
        max(max(released)) OVER () - max(released) AS days_behind,
        max(max(released)) OVER () - max(released) FILTER (place = 1) AS record_age
    FROM best GROUP BY benchmark
),
scales AS (
    SELECT
        *,
        coalesce(scale_min, CASE WHEN unit = 'percent' THEN 0 END) AS lowest,
        coalesce(scale_max, CASE WHEN unit = 'percent' THEN 100 END) AS highest,
        coalesce(chance, CASE WHEN higher_is_better THEN lowest ELSE highest END) AS worst,
        coalesce(ceiling, CASE WHEN higher_is_better THEN highest ELSE lowest END) AS attainable,
        (top_score - worst) / nullif(attainable - worst, 0) AS progress
    FROM tops JOIN benchmarks USING (benchmark)
)
SELECT
    benchmark, title, capability,
    CASE
        WHEN n_trusted < 3 THEN 'unknown'
        WHEN progress >= 0.9 THEN 'saturated'
        WHEN days_behind > 365 OR superseded_by IS NOT NULL THEN 'stale'
        WHEN progress < 0.2 THEN 'too hard'
        WHEN progress IS NOT NULL OR record_age <= 365 THEN 'active'
        ELSE 'unknown'
    END AS status,
    best_score, best_model, top_score, worst AS floor, attainable AS ceiling, progress, n_models, newest_model, superseded_by,
    concat_ws(
        ' ',
        CASE
            WHEN n_models < 3 THEN 'Fewer than three models were measured.'
            WHEN n_trusted < 3 THEN 'Fewer than three models have a score that is not suspect.'
            WHEN progress IS NULL AND record_age <= 365 THEN 'Its scale has no known ends, and a recent model holds its record.'
            WHEN progress IS NULL THEN 'Its scale has no known ends.'
            ELSE printf(
                'The best three of %d models average %.3g, which is %.0f%% of the way from %.3g to %.3g.',
                n_models, top_score, 100 * progress, worst, attainable)
        END,
        CASE WHEN n_trusted >= 3 AND progress IS NOT NULL AND len(top_harnesses) > 1 THEN
            'Those are scores as reported, and mix the harnesses “' || array_to_string(top_harnesses, '” and “') || '”.'
        END,
        CASE WHEN n_trusted >= 3 AND has_suspects THEN 'Suspect scores are left out.' END,
        CASE WHEN days_behind > 365 AND status = 'stale' THEN
            'No model released after ' || newest_model || ' was measured, so newer ones may do better.'
        END,
        'Its successor is ' || superseded_by || '.'
    ) AS evidence
FROM scales
ORDER BY benchmark;
COMMENT ON VIEW benchmark_status IS 'Whether each benchmark still tells the best models apart, from measured scores that are not suspect.';
COMMENT ON COLUMN benchmark_status.status IS
    '`saturated` from a progress of 0.9, `too hard` under 0.2, else `active`. `stale` if it is not saturated, and has a successor or no model within a year of the project''s newest. Without a ceiling, `active` if its record is from that year. Else, or under three models, `unknown`.';
COMMENT ON COLUMN benchmark_status.best_score IS 'The best measured score that is not suspect, under any harness. `benchmark_leaderboard` ranks under one.';
COMMENT ON COLUMN benchmark_status.best_model IS 'The released model that has it.';
COMMENT ON COLUMN benchmark_status.top_score IS 'The mean of the best three released models'' scores, taken in the same way.';
COMMENT ON COLUMN benchmark_status.floor IS 'Where progress starts: the score of chance, or the worst end of the scale.';
COMMENT ON COLUMN benchmark_status.ceiling IS 'The best attainable score: the declared ceiling, or the end of the scale.';
COMMENT ON COLUMN benchmark_status.progress IS 'How far `top_score` is on the way from chance (0) to the ceiling (1).';
COMMENT ON COLUMN benchmark_status.n_models IS 'Released models measured on it.';
COMMENT ON COLUMN benchmark_status.newest_model IS 'The release date of the newest of them.';
COMMENT ON COLUMN benchmark_status.evidence IS 'The grounds for the status, in words.';

CREATE VIEW benchmark_overlap AS
WITH cells AS (
    SELECT benchmark, model, canonical, n_measured, ability, CASE WHEN higher_is_better THEN score ELSE -score END AS score
    FROM scores JOIN benchmarks USING (benchmark) JOIN model_details USING (model) JOIN overall_abilities USING (model)
),
-- A released model counts once, with the most measured of its variants that took both.
pairs AS (
    SELECT a.benchmark AS benchmark_a, b.benchmark AS benchmark_b, a.score AS x, b.score AS y, a.ability AS z
    FROM cells AS a JOIN cells AS b ON a.model = b.model AND a.benchmark < b.benchmark
    QUALIFY row_number() OVER (PARTITION BY a.benchmark, b.benchmark, a.canonical ORDER BY a.n_measured DESC, a.model) = 1
),
-- The first place of a tie plus its last is twice its midrank.
ranks AS (
    SELECT
        benchmark_a, benchmark_b,
        rank() OVER by_x + count(*) OVER by_x AS x,
        rank() OVER by_y + count(*) OVER by_y AS y,
        rank() OVER by_z + count(*) OVER by_z AS z
    FROM pairs
    WINDOW
        by_x AS (PARTITION BY benchmark_a, benchmark_b ORDER BY pairs.x),
        by_y AS (PARTITION BY benchmark_a, benchmark_b ORDER BY pairs.y),
        by_z AS (PARTITION BY benchmark_a, benchmark_b ORDER BY pairs.z)
),
correlations AS (
    SELECT
        benchmark_a, benchmark_b, count(*) AS n_models,
        round(corr(x, y), 9) AS spearman, round(corr(x, z), 9) AS xz, round(corr(y, z), 9) AS yz
    FROM ranks GROUP BY benchmark_a, benchmark_b
    HAVING count(*) >= 8 AND min(x) < max(x) AND min(y) < max(y)
),
-- Fisher's z, with the variance of Bonett and Wright (2000). A perfect order is taken as one swap from perfect.
intervals AS (
    SELECT
        * REPLACE (unnest([benchmark_a, benchmark_b]) AS benchmark_a, unnest([benchmark_b, benchmark_a]) AS benchmark_b),
        1 - 12 / (n_models ^ 3 - n_models) AS most, atanh(least(greatest(spearman, -most), most)) AS z,
        1.645 * sqrt((1 + spearman ^ 2 / 2) / (n_models - 3)) AS half
    FROM correlations
)
SELECT
    benchmark_a, benchmark_b, n_models, spearman,
    least(tanh(z - half), spearman) AS lo, greatest(tanh(z + half), spearman) AS hi,
    CASE WHEN greatest(abs(xz), abs(yz)) < 1 THEN
        round((spearman - xz * yz) / sqrt((1 - xz ^ 2) * (1 - yz ^ 2)), 6)
    END AS beyond_ability,
    -- Among thousands of pairs, some with few models agree or part by chance.
    CASE
        WHEN lo >= 0.8 AND n_models >= 15 THEN 'same story'
        WHEN lo >= 0.5 THEN 'related'
        WHEN hi < 0.5 AND n_models >= 15 THEN 'different'
        ELSE 'unclear'
    END AS verdict
FROM intervals
ORDER BY benchmark_a, lo DESC, benchmark_b;
COMMENT ON VIEW benchmark_overlap IS
    'How far two benchmarks rank models alike, from measured scores. Each pair with eight shared models is here both ways.';
COMMENT ON COLUMN benchmark_overlap.benchmark_a IS 'One benchmark.';
COMMENT ON COLUMN benchmark_overlap.benchmark_b IS 'The other.';
COMMENT ON COLUMN benchmark_overlap.n_models IS 'Released models measured on both.';
COMMENT ON COLUMN benchmark_overlap.spearman IS 'Their rank correlation, each benchmark turned so that higher is better.';
COMMENT ON COLUMN benchmark_overlap.lo IS 'The lower end of its 90% interval.';
COMMENT ON COLUMN benchmark_overlap.hi IS 'The upper end of its 90% interval.';
COMMENT ON COLUMN benchmark_overlap.beyond_ability IS
    'The partial rank correlation given overall ability. It runs low where the models have few other scores.';
COMMENT ON COLUMN benchmark_overlap.verdict IS
    '`same story` if `lo` is 0.8 or more, `related` from 0.5, `different` if `hi` is under 0.5, else `unclear`. The first and third take 15 models.';
