-- From one file's `fields` (its text under the common names) to typed rows.
CREATE OR REPLACE TEMP MACRO names(text) AS
    list_filter(list_transform(regexp_split_to_array(text, '[,;|]'), lambda name: trim(name)), lambda name: name <> '');

SELECT
    * EXCLUDE (rating) REPLACE (
        coalesce(id, lower(title) || coalesce(' (' || try_cast(year AS INTEGER) || ')', '')) AS id,
        try_cast(year AS INTEGER) AS year,
        names(genres) AS genres,
        names(directors) AS directors,
        names(countries) AS countries,
        CASE
            WHEN lower(owned) IN ('1', '1.0', 'y', 'yes', 'true', 'x') THEN 1
            WHEN lower(owned) IN ('0', '0.0', 'n', 'no', 'false') THEN 0
        END::DOUBLE AS owned
    ),
    rating AS rating_text
FROM fields;
