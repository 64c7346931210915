-- The newest load of each community: its clean ratings, and the rows that were set aside.
CREATE TABLE communities (
    community VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    data_hash VARCHAR NOT NULL,
    loaded_at TIMESTAMP NOT NULL  -- UTC
);
CREATE TABLE community_ratings (
    community VARCHAR NOT NULL,
    person VARCHAR NOT NULL,
    item VARCHAR NOT NULL,
    rating DOUBLE NOT NULL,
    rated_at TIMESTAMP
);
CREATE TABLE community_set_aside (community VARCHAR NOT NULL, line INTEGER NOT NULL, reason VARCHAR NOT NULL);
