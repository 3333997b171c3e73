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
-- never seen, and is empty for a remark on the whole fleet.
CREATE TABLE announcement (
    host    TEXT NOT NULL,
    details TEXT NOT NULL -- JSON
);
CREATE INDEX announcement_by_host ON announcement (host);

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

CREATE TABLE incident (
    host        INTEGER NOT NULL REFERENCES host,
    since       INTEGER NOT NULL,
    until       INTEGER,
    id          TEXT NOT NULL,
    severity    TEXT NOT NULL,
    message     TEXT NOT NULL,
    topic       TEXT,
    drains      INTEGER NOT NULL,
    product     TEXT,
    serial      TEXT,
    uuid        TEXT,
    pci_address TEXT
);
CREATE INDEX incident_by_host ON incident (host);
CREATE INDEX incident_by_serial ON incident (serial) WHERE serial IS NOT NULL;
CREATE INDEX incident_by_uuid ON incident (uuid) WHERE uuid IS NOT NULL;

CREATE TABLE card_list (
    host  INTEGER PRIMARY KEY REFERENCES host,
    cards TEXT NOT NULL -- JSON: each board that the host has had
);
