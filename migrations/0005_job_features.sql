-- A job now goes only to an agent that understands the features that it uses. An agent that has
-- already joined does not register again, so it gets those that its release understood.
UPDATE agents
SET abilities = abilities || ARRAY[
    'understands:programs',
    'understands:google-benchmark',
    'understands:pgo',
    'understands:policies',
    'understands:timed-builds'
]
WHERE shared;
