-- Logs, threads, retired and renamed hosts, and history as rows.
-- The derived tables are rebuilt in the same transaction.

DROP VIEW hosts;
DROP VIEW gpus;
DROP VIEW properties;
DROP VIEW extensions;
DROP VIEW dumps;

-- Kept.

-- The host is out of the fleet until it has a good dump later than this.
ALTER TABLE host ADD COLUMN retired_after INTEGER;

-- Texts that give this name, up to this time, belong to the host. So reading an old folder again
-- does not undo a rename.
CREATE TABLE former_name (
    name  TEXT NOT NULL,
    until INTEGER NOT NULL,
    host  INTEGER NOT NULL REFERENCES host,
    PRIMARY KEY (name, until)
) WITHOUT ROWID;

-- The text was kept for its observations, so its lack of a dump is no failed run.
ALTER TABLE sighting ADD COLUMN is_log INTEGER NOT NULL DEFAULT 0;

-- Which machine of a thread the host is, from 0. Null if the whole text is the host's.
ALTER TABLE sighting ADD COLUMN machine INTEGER;

-- Equal for hosts that were collected together. It is derived from the source and the times.
ALTER TABLE sighting ADD COLUMN sweep INTEGER;
CREATE INDEX sighting_by_sweep ON sighting (sweep);

-- Derived.

UPDATE derivation SET revision = 0;

ALTER TABLE dump ADD COLUMN machine INTEGER NOT NULL DEFAULT 0;

DROP TABLE machine;
CREATE TABLE machine (
    host          INTEGER PRIMARY KEY REFERENCES host,
    configuration INTEGER NOT NULL REFERENCES configuration,
    last_seen     INTEGER NOT NULL,
    last_good     INTEGER,
    is_ticket     INTEGER NOT NULL,
    title         TEXT,
    events        TEXT NOT NULL, -- JSON
    own           TEXT NOT NULL, -- JSON: for each part, the values of its slots
    sightings     TEXT NOT NULL  -- JSON: the time and original of each that it rests on
);
CREATE INDEX machine_by_configuration ON machine (configuration);

-- A time at which a host became different. The other columns are those of `machine`, and hold
-- the host as it was just before. They are null at its first sighting.
CREATE TABLE transition (
    host          INTEGER NOT NULL REFERENCES host,
    at            INTEGER NOT NULL,
    changes       TEXT NOT NULL, -- JSON: what `gpudb history` shows
    configuration INTEGER REFERENCES configuration,
    last_seen     INTEGER,
    last_good     INTEGER,
    is_ticket     INTEGER,
    title         TEXT,
    events        TEXT,
    own           TEXT,
    PRIMARY KEY (host, at)
) WITHOUT ROWID;
CREATE INDEX transition_by_configuration ON transition (configuration);

-- The interface. Every view but `dumps` leaves out retired hosts.

CREATE VIEW hosts AS
SELECT host.name AS host, machine.title, description.status, description.gpu_count,
       strftime('%Y-%m-%dT%H:%M:%SZ', machine.last_seen, 'unixepoch') AS last_seen
FROM machine
JOIN host ON host.id = machine.host
     AND (retired_after IS NULL OR last_good > retired_after)
JOIN part ON part.configuration = machine.configuration AND part.position = 0
JOIN description ON description.id = part.description;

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
WHERE kind IS NOT 'cpu';

CREATE VIEW properties AS
SELECT host.name AS host, nullif(part.position, 0) AS device, kind, field.key AS field, field.value AS value
FROM part
JOIN description ON description.id = part.description
CROSS JOIN json_each(shared) AS field
CROSS JOIN machine ON machine.configuration = part.configuration
JOIN host ON host.id = machine.host
     AND (retired_after IS NULL OR last_good > retired_after)
UNION ALL
SELECT host.name, nullif(part.position, 0), kind, slot.key,
       own ->> ('$[' || part.position || '][' || slot.value || ']')
FROM part
JOIN description ON description.id = part.description
CROSS JOIN json_each(slots) AS slot
CROSS JOIN machine ON machine.configuration = part.configuration
JOIN host ON host.id = machine.host
     AND (retired_after IS NULL OR last_good > retired_after)
UNION ALL
SELECT host.name, NULL, NULL, 'tag.' || tag.key, tag.value
FROM tag
JOIN machine ON machine.host = tag.host
JOIN host ON host.id = tag.host
     AND (retired_after IS NULL OR last_good > retired_after);

CREATE VIEW extensions AS
SELECT host.name AS host, part.position AS device, kind, model, extension.value AS extension
FROM part
JOIN description ON description.id = part.description
CROSS JOIN json_each(shared, '$.extensions') AS extension
CROSS JOIN machine ON machine.configuration = part.configuration
JOIN host ON host.id = machine.host
     AND (retired_after IS NULL OR last_good > retired_after);

CREATE VIEW dumps AS
SELECT host.name AS host, strftime('%Y-%m-%dT%H:%M:%SZ', sighting.at, 'unixepoch') AS at,
       source.before || iif(source.has_host, host.name, '') || source.after AS source,
       title, tool, dialect, status, runtime_version, device_count, gpu_count
FROM sighting
JOIN host ON host.id = sighting.host
JOIN source ON source.id = sighting.source
JOIN dump ON dump.original = sighting.original
WHERE dump.machine = coalesce(sighting.machine, dump.machine)
  AND coalesce(tool IN ('rocminfo', 'clinfo', 'hip-banner'), NOT sighting.is_log);
