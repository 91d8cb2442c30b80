-- One row per model and pair of named harnesses on a benchmark.
-- Reads observations, harnesses, benchmarks, and the trusted runs with their responses.
-- $vague lists the labels of scores whose source names no harness. That may be any harness, the other side's
-- included, so they pair with nothing.
WITH sides AS (
    SELECT
        o.benchmark, o.model, o.harness, b.unit, b.higher_is_better,
        coalesce(h.agentic, b.agentic) AS agentic,
        median(o.score) AS score,
        median(o.stderr) FILTER (o.stderr > 0) AS stderr,
        nullif(min(o.n_items), 0) AS n_items,
        nullif(b.n_items, 0) AS benchmark_items,
        CASE WHEN count(o.item_set) = count(*) AND count(DISTINCT o.item_set) = 1 THEN min(o.item_set) END AS item_set
    FROM observations o
    JOIN benchmarks b USING (benchmark)
    LEFT JOIN harnesses h USING (benchmark, harness)
    WHERE o.status = 'counted' AND NOT list_contains($vague, o.harness)
    GROUP BY o.benchmark, o.model, o.harness, b.unit, b.higher_is_better, h.agentic, b.agentic, b.n_items
),
noisy_sides AS (
    SELECT
        *,
        coalesce(
            stderr * stderr,
            CASE WHEN unit = 'percent' THEN greatest(score * (100 - score), 0) / coalesce(n_items, benchmark_items) END
        ) AS variance
    FROM sides
),
pairs AS (
    SELECT
        a.benchmark, a.model, a.unit, a.higher_is_better,
        a.harness AS harness_a, b.harness AS harness_b,
        a.score AS score_a, b.score AS score_b,
        sqrt(a.variance + b.variance) AS noise_se,
        CASE
            WHEN a.item_set = b.item_set THEN 'same'
            WHEN a.item_set <> b.item_set OR a.n_items <> b.n_items THEN 'different'
            ELSE 'unknown'
        END AS item_set,
        CASE
            WHEN a.agentic AND b.agentic THEN 'agentic'
            WHEN NOT a.agentic AND NOT b.agentic THEN 'tool-free'
            WHEN a.agentic <> b.agentic THEN 'tools against none'
            ELSE 'unknown'
        END AS pool
    FROM noisy_sides a
    JOIN noisy_sides b USING (benchmark, model)
    WHERE CASE WHEN a.agentic <> b.agentic THEN a.agentic ELSE a.harness < b.harness END
),
answers AS (
    SELECT benchmark, model, harness, item, avg(score) AS score,
           count(*) OVER (PARTITION BY benchmark, model, harness) AS attempted
    FROM responses
    JOIN runs USING (benchmark, run)
    GROUP BY benchmark, model, harness, item
),
flips AS (
    SELECT
        benchmark, model, a.harness AS harness_a, b.harness AS harness_b,
        CASE WHEN count(*) = greatest(max(a.attempted), max(b.attempted)) THEN 'same' ELSE 'different' END AS item_set,
        nullif(count(a.score - b.score), 0) AS items_compared,
        -- With partial credit or repeats, an item flips when it moves by at least half of its credit.
        count(*) FILTER (a.score - b.score > 0.5 - 1e-9) AS items_a_higher,
        count(*) FILTER (b.score - a.score > 0.5 - 1e-9) AS items_b_higher,
        100 * sqrt(var_samp(a.score - b.score ORDER BY item) / count(a.score - b.score)) AS noise_se
    FROM answers a
    JOIN answers b USING (benchmark, model, item)
    WHERE a.harness <> b.harness
    GROUP BY benchmark, model, a.harness, b.harness
)
SELECT
    benchmark, harness_a, harness_b, model, unit, higher_is_better, pool, score_a, score_b,
    -- Rounded, so that two spellings of one score are a tie.
    round(score_a - score_b, 9) AS delta,
    coalesce(CASE WHEN f.item_set = 'same' AND unit = 'percent' THEN f.noise_se END, p.noise_se) AS noise_se,
    coalesce(f.item_set, p.item_set) AS item_set,
    items_compared,
    CASE WHEN items_compared > 0 THEN items_a_higher END AS items_a_higher,
    CASE WHEN items_compared > 0 THEN items_b_higher END AS items_b_higher
FROM pairs p
LEFT JOIN flips f USING (benchmark, model, harness_a, harness_b)
ORDER BY benchmark, harness_a, harness_b, model
