CREATE TABLE cameras (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,  -- The name, case-folded.
    settings TEXT NOT NULL,
    state TEXT NOT NULL,
    gate TEXT NOT NULL DEFAULT '{}',
    removed INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE episodes (
    id INTEGER PRIMARY KEY,
    camera INTEGER NOT NULL REFERENCES cameras,
    kind TEXT NOT NULL,
    problems TEXT NOT NULL,  -- Those already alerted on.
    opened TEXT NOT NULL,
    closed TEXT,
    peak REAL NOT NULL,
    peak_reading INTEGER NOT NULL
);
CREATE UNIQUE INDEX open_episodes ON episodes (camera, kind) WHERE closed IS NULL;

-- Rows are never deleted.
CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    camera INTEGER REFERENCES cameras,
    time TEXT NOT NULL,
    taken REAL NOT NULL,  -- The same, in Unix seconds.
    source TEXT NOT NULL,
    identity TEXT UNIQUE,  -- So that one frame or message is recorded once.
    status TEXT NOT NULL,
    verdict TEXT NOT NULL,
    narration TEXT,
    frame TEXT,
    frame_bytes INTEGER NOT NULL DEFAULT 0,
    labelled INTEGER NOT NULL DEFAULT 0,
    heat BLOB,
    usual INTEGER,
    episode INTEGER REFERENCES episodes,
    levels TEXT,
    evidence BLOB,
    shadow TEXT,
    about INTEGER REFERENCES readings  -- The reading whose picture this one is about.
);
CREATE INDEX readings_by_camera ON readings (camera, id);
CREATE INDEX readings_by_status ON readings (camera, status, taken);
CREATE INDEX readings_by_episode ON readings (episode) WHERE episode IS NOT NULL;
CREATE INDEX droppable_frames ON readings (episode IS NOT NULL, id) WHERE frame_bytes > 0 AND labelled = 0;

CREATE TABLE totals (frame_bytes INTEGER NOT NULL);
INSERT INTO totals VALUES (0);
CREATE TRIGGER frame_added AFTER INSERT ON readings WHEN NEW.frame_bytes > 0
    BEGIN UPDATE totals SET frame_bytes = frame_bytes + NEW.frame_bytes; END;
CREATE TRIGGER frame_changed AFTER UPDATE OF frame_bytes ON readings
    BEGIN UPDATE totals SET frame_bytes = frame_bytes + NEW.frame_bytes - OLD.frame_bytes; END;

-- Only the frames that a gate still refers to.
CREATE TABLE looks (reading INTEGER PRIMARY KEY, camera INTEGER NOT NULL REFERENCES cameras, look BLOB NOT NULL);
CREATE INDEX looks_by_camera ON looks (camera);

CREATE TABLE alerts (
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    camera INTEGER NOT NULL REFERENCES cameras,
    reading INTEGER NOT NULL REFERENCES readings
);
CREATE INDEX alerts_by_reading ON alerts (reading);
CREATE TABLE outbox (alert TEXT NOT NULL REFERENCES alerts (id), channel TEXT NOT NULL, UNIQUE (alert, channel));

CREATE TABLE reviews (
    id INTEGER PRIMARY KEY,
    episode INTEGER NOT NULL REFERENCES episodes,
    answer TEXT NOT NULL,
    through INTEGER NOT NULL,  -- The newest reading at the time. Later frames are not labelled by it.
    before TEXT NOT NULL  -- What undoing restores.
);
CREATE INDEX reviews_by_episode ON reviews (episode);

CREATE TABLE notes (
    id INTEGER PRIMARY KEY,
    camera INTEGER NOT NULL REFERENCES cameras,
    time TEXT NOT NULL,
    note TEXT NOT NULL
);

CREATE TABLE examples (
    reading INTEGER PRIMARY KEY REFERENCES readings,
    crop TEXT NOT NULL,
    label TEXT NOT NULL,
    basis TEXT NOT NULL
);

-- How far each follower of the readings has got.
CREATE TABLE cursors (name TEXT PRIMARY KEY, reading INTEGER NOT NULL);

-- Only the latest are kept.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    camera INTEGER,
    reading INTEGER,
    title TEXT
);
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN DELETE FROM events WHERE id <= NEW.id - 1000; END
