-- A title without what differs between those who write it: case, accents, punctuation, a year, the article,
-- and the way of writing a sequel's number.
CREATE OR REPLACE TEMP MACRO title_words(title) AS
    regexp_extract_all(
        replace(replace(replace(
            lower(strip_accents(regexp_replace(title, '(?i)(, (the|an?))?( \(\d{4}\))?$', ''))),
        '&', ' and '), '²', ' 2'), '³', ' 3'),
        '[\p{L}\p{N}]+'
    );

CREATE OR REPLACE TEMP MACRO title_key(title) AS
    coalesce(
        nullif(
            array_to_string(
                list_transform(title_words(title), lambda word, place: CASE
                    WHEN place = 1 AND word IN ('the', 'a', 'an') THEN ''
                    WHEN word IN ('ii', 'two') THEN '2'
                    WHEN word IN ('iii', 'three') THEN '3'
                    WHEN word IN ('iv', 'four') THEN '4'
                    WHEN word IN ('vol', 'volume', 'part') THEN ''
                    ELSE word
                END),
                ''
            ),
            ''
        ),
        lower(title)
    );
