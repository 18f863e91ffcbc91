-- Another comparison of its sweep that has the same machine code. Only that one is run, and holds the samples.
ALTER TABLE comparisons ADD same_as bigint;

-- For a variant that has parameters, the value whose mean was the best on a target.
CREATE TABLE picks (
    sweep_id bigint NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    target integer NOT NULL,
    variant integer NOT NULL,
    first_speedup double precision NOT NULL,
    PRIMARY KEY (sweep_id, target, variant)
);
