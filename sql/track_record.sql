-- Carrying the previous record forward keeps it whole when old versions are pruned.
WITH estimates AS (
    SELECT model, benchmark, unit, tier, score AS estimate, lo, hi,
        $previous_date::DATE AS estimated_as_of, $as_of::DATE AS measured_as_of
    FROM previous_scores
    WHERE tier <> 'measured'
    UNION ALL BY NAME
    SELECT model, benchmark, unit, tier, estimate, lo, hi, estimated_as_of, measured_as_of
    FROM previous_record
)
SELECT estimates.*, scores.score AS measured, estimate - scores.score AS error,
    scores.score BETWEEN lo AND hi AS inside
FROM estimates JOIN scores USING (model, benchmark, unit)
