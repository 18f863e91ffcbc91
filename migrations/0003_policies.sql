-- The sweep whose undecided points this one runs again.
ALTER TABLE sweeps ADD tops_up bigint REFERENCES sweeps;

CREATE INDEX sweeps_topping_up ON sweeps (tops_up) WHERE tops_up IS NOT NULL;

-- Kept so that a sweep's page can draw what was learned from it.
CREATE TABLE policies (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sweeps bigint [] NOT NULL,
    document json NOT NULL,
    recorded timestamptz NOT NULL DEFAULT now()
);
