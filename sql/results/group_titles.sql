-- The members' `titles`, each with a `shared_id` that is the same across services, and whether anyone has seen it.
WITH names AS (
    SELECT place, imdb_id, year, _standing, title_key(unnest([title, original_title])) AS name FROM titles
),
lent AS (
    SELECT bare.place, min(known.imdb_id) AS imdb_id
    FROM names AS bare JOIN names AS known USING (name, year)
    WHERE bare.imdb_id IS NULL
    GROUP BY bare.place HAVING count(DISTINCT known.imdb_id) = 1
),
seen AS (
    -- Services differ by a year at times, and a title wrongly left out costs less than one that someone knows.
    SELECT wish.place
    FROM names AS wish JOIN names AS past USING (name)
    WHERE past._standing = 'seen' AND coalesce(wish.imdb_id = past.imdb_id, abs(wish.year - past.year) <= 1, true)
    UNION
    SELECT wish.place FROM titles AS wish JOIN titles AS past USING (imdb_id) WHERE past._standing = 'seen'
)
SELECT
    coalesce(titles.imdb_id, lent.imdb_id, concat(title_key(title), ' ', year)) AS shared_id,
    place IN (FROM seen) AS seen
FROM titles LEFT JOIN lent USING (place)
ORDER BY place;
