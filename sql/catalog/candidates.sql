-- Every title of the catalog that a row of `wanted` may mean: by id, else by a name and the year, give or take one.
WITH unidentified AS (
    FROM wanted WHERE imdb_id IS NULL
),
asked AS (
    SELECT position, year, any_year, title_key(written) AS name, false AS partial
    FROM (SELECT unnest([title, original_title]) AS written, * FROM unidentified)
    WHERE written IS NOT NULL
    UNION ALL
    SELECT position, year, false, title_key(split_part(title, ': ', 1)), true FROM unidentified WHERE contains(title, ': ')
)
SELECT
    position,
    imdb_id,
    kind,
    votes,
    abs(names.year - asked.year) AS gap,
    -- "Titanic: Behind the Scenes" is not "Titanic", but "Zathura: A Space Adventure" is "Zathura": never a match.
    min(CASE WHEN asked.partial THEN 3 WHEN names.partial THEN 2 ELSE 1 END) AS doubt
FROM asked
JOIN names USING (name)
WHERE CASE
    WHEN asked.partial OR names.partial THEN asked.partial <> names.partial AND names.year = asked.year
    ELSE abs(names.year - asked.year) <= 1 OR (asked.year IS NULL AND any_year)
END
GROUP BY ALL
UNION ALL
SELECT position, imdb_id, titles.kind, titles.votes, 0, 0 FROM wanted JOIN titles USING (imdb_id);
