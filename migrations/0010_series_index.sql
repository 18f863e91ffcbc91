-- Several pages list the series, or a series' revisions.
CREATE INDEX sweeps_of_series ON sweeps (series) INCLUDE (id, revision, tops_up) WHERE series IS NOT NULL;
