-- One row to a title: a rating beats none, and the latest rating wins. These are the rows that lose.
SELECT position, CASE WHEN level IS NULL THEN 'already rated or listed' ELSE 'rated again later' END AS reason
FROM entries
QUALIFY row_number() OVER (PARTITION BY id ORDER BY level IS NULL, in_log DESC, rated_on DESC NULLS LAST, position DESC) > 1;
