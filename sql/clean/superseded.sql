-- One row to a title: a rating beats having seen it, which beats wishing to, and the latest rating wins.
-- These are the rows that lose.
SELECT
    position,
    CASE
        WHEN rated AND secondary AND NOT first(secondary) OVER ranked THEN 'a diary entry of a rated film'
        WHEN rated THEN 'rated again later'
        WHEN first(rated) OVER ranked THEN 'already rated'
        WHEN first(seen) OVER ranked THEN 'already seen'
        ELSE 'listed twice'
    END AS reason
FROM entries
WINDOW ranked AS (
    PARTITION BY id ORDER BY rated DESC, seen DESC, secondary, rated_on DESC NULLS LAST, NOT rated AND in_log, position DESC
)
QUALIFY row_number() OVER ranked > 1;
