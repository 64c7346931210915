-- Every file ever loaded, and its cells as they were written.
CREATE TABLE files (
    file_hash VARCHAR PRIMARY KEY,
    name VARCHAR NOT NULL,
    header VARCHAR[] NOT NULL,
    loaded_at TIMESTAMP NOT NULL  -- UTC
);
CREATE TABLE raw_rows (file_hash VARCHAR NOT NULL, line INTEGER NOT NULL, cells VARCHAR[] NOT NULL);

-- Files that were given together. A profile's newest snapshot is what the models see.
CREATE TABLE snapshots (
    snapshot INTEGER PRIMARY KEY,
    person VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    data_hash VARCHAR NOT NULL,
    log_files VARCHAR[] NOT NULL,
    watchlist_files VARCHAR[] NOT NULL,
    loaded_at TIMESTAMP NOT NULL
);
CREATE VIEW current_snapshots AS
SELECT * FROM snapshots QUALIFY snapshot = max(snapshot) OVER (PARTITION BY lower(person), source);

-- The clean rows of each profile's newest snapshot. Watchlist titles have no rating.
CREATE TABLE titles (
    profile VARCHAR NOT NULL,
    id VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    original_title VARCHAR,
    year INTEGER,
    kind VARCHAR,
    series VARCHAR,
    crowd_rating DOUBLE,
    votes DOUBLE,
    runtime DOUBLE,
    genres VARCHAR[],
    directors VARCHAR[],
    countries VARCHAR[],
    released_on DATE,
    owned DOUBLE,
    budget DOUBLE,
    box_office DOUBLE,
    director_affinity DOUBLE,
    rating DOUBLE,
    level INTEGER,
    rated_on DATE,
    imdb_id VARCHAR
);
CREATE VIEW ratings AS SELECT * FROM titles WHERE rating IS NOT NULL;
CREATE VIEW watchlist AS SELECT * EXCLUDE (rating, level, rated_on) FROM titles WHERE rating IS NULL;

CREATE TABLE set_aside (profile VARCHAR NOT NULL, file VARCHAR, line INTEGER, title VARCHAR, reason VARCHAR NOT NULL);
