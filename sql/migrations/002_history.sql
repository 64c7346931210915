-- The ratings behind each profile's last finished fit, against which the next export is compared.
CREATE TABLE fitted_ratings (profile VARCHAR NOT NULL, id VARCHAR NOT NULL, rating DOUBLE NOT NULL, rated_on DATE);

-- The latest forecast for each title that is, or was, on a watchlist and has not been rated.
CREATE TABLE forecasts (
    profile VARCHAR NOT NULL,
    id VARCHAR NOT NULL,
    made_at TIMESTAMP NOT NULL,  -- UTC
    model VARCHAR NOT NULL,
    place INTEGER,  -- in the current picks, from 1
    p_good DOUBLE NOT NULL,
    baseline_p_good DOUBLE NOT NULL,
    odds DOUBLE[] NOT NULL,  -- of each level, lowest first
    baseline_odds DOUBLE[] NOT NULL
);

-- Forecasts whose title was rated afterwards. They never change again.
CREATE TABLE track_record (
    profile VARCHAR NOT NULL,
    id VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    made_at TIMESTAMP NOT NULL,
    model VARCHAR NOT NULL,
    p_good DOUBLE NOT NULL,
    baseline_p_good DOUBLE NOT NULL,
    odds DOUBLE[] NOT NULL,
    baseline_odds DOUBLE[] NOT NULL,
    rated_on DATE NOT NULL,  -- or, in a log without dates, the day on which the rating arrived
    rating DOUBLE NOT NULL,
    good BOOLEAN NOT NULL,
    rps DOUBLE NOT NULL,
    baseline_rps DOUBLE NOT NULL,
    retired BOOLEAN NOT NULL DEFAULT false  -- the profile has since been given someone else's log
);
