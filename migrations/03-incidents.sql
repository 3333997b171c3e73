-- Each host's usual interval, its incidents and its cards, and what has been mailed or accepted.
-- The derived tables are rebuilt in the same transaction.

-- Kept.

-- Sweeps are now told by their times.
DROP INDEX sighting_by_sweep;
ALTER TABLE sighting DROP COLUMN sweep;
CREATE INDEX sighting_by_time ON sighting (at);

-- When a user last changed a tag or a retirement, in microseconds since 1970, so that an older
-- export does not undo it. It is 0 where that is not known, and null for a host that has had none.
ALTER TABLE tag ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE host ADD COLUMN retirement_changed INTEGER;
UPDATE host SET retirement_changed = 0;

-- A short file with no dump. It becomes a failed run if a dump ever comes from a file of its name.
CREATE TABLE blank_file (
    host     TEXT NOT NULL,
    at       INTEGER NOT NULL,
    source   TEXT NOT NULL,
    modified INTEGER NOT NULL,
    text     BLOB NOT NULL, -- empty, unless it tells of a crash
    PRIMARY KEY (host, at, source)
) WITHOUT ROWID;

-- What `gpudb check --new` has printed. The host is a name, since a class can name one that was
-- never seen.
CREATE TABLE announcement (
    host    TEXT NOT NULL,
    details TEXT NOT NULL -- JSON
);
CREATE INDEX announcement_by_host ON announcement (host);

-- The remarks on the whole fleet that it has printed.
CREATE TABLE remark (hash TEXT PRIMARY KEY) WITHOUT ROWID;

-- The newest sighting that a host had when an acceptance of the site file was first read.
CREATE TABLE acceptance (
    host  INTEGER NOT NULL REFERENCES host,
    entry TEXT NOT NULL,
    as_of INTEGER NOT NULL,
    PRIMARY KEY (host, entry)
) WITHOUT ROWID;

-- Derived.

UPDATE derivation SET revision = 0;

CREATE TABLE schedule (
    host           INTEGER PRIMARY KEY REFERENCES host,
    first_seen     INTEGER NOT NULL,
    last_swept     INTEGER NOT NULL, -- whether or not it answered
    source         TEXT NOT NULL,    -- of that sighting
    usual_interval INTEGER           -- seconds; null until it has been swept twice
);

-- Those that follow from the host's own texts, whatever its peers, the site file and the clock say.
CREATE TABLE incident (
    host     INTEGER NOT NULL REFERENCES host,
    position INTEGER NOT NULL,
    details  TEXT NOT NULL, -- JSON
    PRIMARY KEY (host, position)
) WITHOUT ROWID;

CREATE TABLE card_list (
    host  INTEGER PRIMARY KEY REFERENCES host,
    cards TEXT NOT NULL -- JSON: each board that the host has had
);

-- The interface.

-- A GPU that a person or a log only names is no part of the inventory.
DROP VIEW gpus;
CREATE VIEW gpus AS
SELECT host.name AS host, part.position AS device, kind, vendor, model, isa, native_isa, compute_units,
       own ->> ('$[' || part.position || '][' || (slots ->> 'memory_bytes') || ']') AS memory_bytes,
       own ->> ('$[' || part.position || '][' || (slots ->> 'pci_address') || ']') AS pci_address,
       own ->> ('$[' || part.position || '][' || (slots ->> 'uuid') || ']') AS uuid,
       seen_by, stale
FROM machine
JOIN host ON host.id = machine.host
     AND (retired_after IS NULL OR last_good > retired_after)
JOIN part ON part.configuration = machine.configuration AND part.position > 0
JOIN description ON description.id = part.description
WHERE kind IS NOT 'cpu' AND seen_by NOT IN ('["stated"]', '["log"]');

-- SQL cannot read the site file, so what rests on that, on the peers or on the clock is taken from
-- the last `gpudb check --new`.
CREATE VIEW incidents AS
WITH own AS MATERIALIZED (
         SELECT name AS host, details,
                (SELECT told.rowid FROM announcement AS told
                 WHERE told.host = name AND told.details ->> 'until' IS NULL
                   AND told.details ->> 'id' = incident.details ->> 'id'
                   AND told.details ->> 'topic' IS incident.details ->> 'topic'
                   AND told.details ->> 'uuid' IS incident.details ->> 'uuid'
                   AND told.details ->> 'since' >= incident.details ->> 'since'
                   AND told.details ->> 'since' < coalesce(incident.details ->> 'until', '9')) AS mail
         FROM incident JOIN host ON host.id = incident.host),
     paired AS (
         SELECT host, details,
                (SELECT details FROM announcement
                 WHERE rowid = mail AND own.details ->> 'until' IS NULL) AS told
         FROM own
         UNION ALL
         SELECT host, details, details FROM announcement
         WHERE details ->> 'until' IS NULL AND rowid NOT IN (SELECT mail FROM own WHERE mail IS NOT NULL))
SELECT host, details ->> 'id' AS id, details ->> 'severity' AS severity,
       details ->> 'message' AS message, details ->> 'serial' AS serial, details ->> 'uuid' AS uuid,
       details ->> 'pci_address' AS pci_address, details ->> 'product' AS product,
       details ->> 'since' AS since, details ->> 'until' AS until, told ->> 'accepted' AS accepted
FROM paired
WHERE told ->> 'is_excused' IS NOT 1
ORDER BY since;

CREATE VIEW cards AS
WITH stay AS (
    SELECT name AS host, value ->> 'serial' AS serial, value ->> 'uuid' AS uuid,
           value ->> 'product' AS product, value ->> 'pci_address' AS pci_address,
           value ->> '$.twin.uuid' AS twin, value ->> 'first_seen' AS first_seen,
           coalesce(value ->> 'last_seen',
                    strftime('%Y-%m-%dT%H:%M:%SZ', coalesce(last_good, last_seen), 'unixepoch')) AS last_seen,
           value ->> 'last_seen' IS NULL AND (retired_after IS NULL OR last_good > retired_after) IS 1 AS present,
           coalesce(value ->> 'serial', value ->> 'uuid', name || ' ' || card.key) AS identity
    FROM card_list JOIN host ON host.id = card_list.host JOIN machine USING (host)
    CROSS JOIN json_each(cards) AS card),
     failure AS MATERIALIZED (SELECT host, serial, uuid, pci_address FROM incidents),
     counted AS (
    SELECT stay.*, count(failure.host) AS incidents
    FROM stay LEFT JOIN failure ON failure.host = stay.host
         AND coalesce(failure.serial = stay.serial, failure.uuid IN (stay.uuid, coalesce(twin, stay.uuid)),
                      failure.pci_address = stay.pci_address)
    GROUP BY stay.host, identity),
     ranked AS (
    SELECT *, min(first_seen) OVER board AS first, sum(incidents) OVER board AS total,
           row_number() OVER (PARTITION BY identity ORDER BY last_seen DESC, present DESC) AS recency
    FROM counted WINDOW board AS (PARTITION BY identity))
SELECT serial, uuid, product, host, pci_address, first AS first_seen, last_seen, present, total AS incidents
FROM ranked WHERE recency = 1;
