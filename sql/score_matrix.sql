-- One cell per model and benchmark, chosen from the counted observations.
-- $policy names the rule. $preferred lists the harnesses that come before all others.
WITH counted AS (
    SELECT
        observations.*,
        higher_is_better,
        count(*) OVER (PARTITION BY model, benchmark) AS n_observations,
        count(DISTINCT model) OVER (PARTITION BY benchmark, harness) AS harness_models,
        coalesce(list_position($preferred::VARCHAR[], harness), 1e9) AS preference
    FROM observations
    JOIN benchmarks USING (benchmark)
    WHERE status = 'counted'
),
-- The policy ranks a cell's observations. Those that tie for first place are kept.
kept AS (
    FROM counted
    QUALIFY rank() OVER (
        PARTITION BY model, benchmark
        ORDER BY
            preference,
            CASE $policy
                WHEN 'common_harness' THEN harness_models
                WHEN 'latest' THEN measured_on - DATE '1970-01-01'
                WHEN 'best' THEN CASE WHEN higher_is_better THEN score ELSE -score END
            END DESC NULLS LAST
    ) = 1
),
-- A harness has one voice, however often it was run.
by_harness AS (
    SELECT
        model, benchmark, harness, unit, n_observations,
        CASE $policy WHEN 'mean' THEN avg(score ORDER BY score) ELSE median(score) END AS score
    FROM kept
    GROUP BY ALL
)
SELECT
    model, benchmark, unit, n_observations,
    CASE $policy WHEN 'mean' THEN avg(score ORDER BY score) ELSE median(score) END AS score,
    CASE WHEN count(*) = 1 THEN min(harness) END AS harness,
    $policy AS policy
FROM by_harness
GROUP BY model, benchmark, unit, n_observations
ORDER BY model, benchmark
