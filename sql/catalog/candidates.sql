-- Every title of the catalog that a row of `wanted` may mean: by id, else by a name and the year, give or take one.
WITH asked AS (
    SELECT position, year, any_year, title_key(unnest([title, original_title])) AS name FROM wanted WHERE imdb_id IS NULL
)
SELECT DISTINCT position, names.imdb_id, names.kind, names.votes, abs(names.year - asked.year) AS gap, false AS by_id
FROM asked
JOIN names USING (name)
WHERE abs(names.year - asked.year) <= 1 OR (asked.year IS NULL AND any_year)
UNION ALL
SELECT position, imdb_id, titles.kind, titles.votes, 0, true FROM wanted JOIN titles USING (imdb_id);
