-- NULL until it has been measured from the stored frame, and empty if that has been deleted.
ALTER TABLE looks ADD COLUMN detail BLOB;

-- The fault that an alert is about.
ALTER TABLE alerts ADD COLUMN fault TEXT;

-- What it takes to undo a camera's latest note or confirmation.
CREATE TABLE last_notes (
    camera INTEGER PRIMARY KEY REFERENCES cameras,
    before TEXT NOT NULL,
    looks TEXT NOT NULL  -- The readings whose looks that needs.
);

-- A removed camera keeps its history and nothing else, so that its name can be used again.
UPDATE cameras SET state = '{}' WHERE removed;
UPDATE readings SET identity = NULL WHERE camera IN (SELECT id FROM cameras WHERE removed);
DELETE FROM outbox WHERE alert IN (SELECT alerts.id FROM alerts JOIN cameras ON cameras.id = camera WHERE removed);
UPDATE episodes SET closed = (SELECT time FROM readings WHERE episode = episodes.id ORDER BY id DESC)
    WHERE closed IS NULL AND camera IN (SELECT id FROM cameras WHERE removed);

-- The state now holds the open episodes. Those of a posted camera are not in its gate.
UPDATE cameras SET state = json_set(
    json_remove(
        state, '$.hour', '$.last_taken', '$.standing_id', '$.unreadable_since', '$.unreadable_frames', '$.fingerprint',
        '$.same_since', '$.same_frames'
    ),
    '$.clock', json_object(
        'hour', coalesce(json_extract(state, '$.hour'), 0),
        'last_taken', json_extract(state, '$.last_taken'),
        'last_arrived', json_extract(state, '$.last_taken')
    ),
    '$.darkness', json(CASE WHEN json_extract(state, '$.unreadable_since') IS NOT NULL THEN json_object(
        'since', json_extract(state, '$.unreadable_since'),
        'frames', json_extract(state, '$.unreadable_frames'),
        'reason', '',
        'reason_since', json_extract(state, '$.hour')
    ) END),
    '$.faults', json(coalesce(
        (SELECT problems FROM episodes WHERE camera = cameras.id AND kind = 'fault' AND closed IS NULL), '[]'
    )),
    '$.plants', json_object(
        'standing', json((
            SELECT json_object('id', id, 'taken', taken, 'status', status) FROM readings
            WHERE id = json_extract(cameras.state, '$.standing_id')
        )),
        'alerted', json(coalesce(
            (SELECT problems FROM episodes WHERE camera = cameras.id AND kind = 'plant' AND closed IS NULL), '[]'
        )),
        'changes', json(coalesce((
            SELECT coalesce(nullif(json_extract(cameras.gate, '$.trends.changes'), '[]'), problems) FROM episodes
            WHERE camera = cameras.id AND kind = 'plant' AND closed IS NULL
        ), '[]'))
    )
);

-- A gate keeps all that it knows of a colour cast together.
UPDATE cameras SET gate = json_set(
    json_remove(gate, '$.cast'), '$.casts', json_object('present', json(json_extract(gate, '$.cast')))
);

-- An answer now records which changes it ended, since undoing it brings back only those.
UPDATE reviews SET before = json_set(before, '$.memory', json((
    SELECT json_object(
        'ended', json(problems), 'plants', json_object('changes', json(problems), 'alerted', json(problems))
    ) FROM episodes WHERE id = episode
))) WHERE answer = 'fine' AND json_extract(before, '$.was_open');
UPDATE reviews SET before = json_set(json_remove(before, '$.excused', '$.was_open'), '$.trends', json_array(json_array(
    json(json_extract(before, '$.excused')),
    json(CASE WHEN json_extract(before, '$.was_open') THEN (
        SELECT json_group_array(value) FROM episodes, json_each(problems) WHERE episodes.id = episode
        AND value IN ('droop', 'yellowing', 'lost_canopy', 'unfamiliar', 'like_marked')
    ) ELSE '[]' END)
)));
UPDATE readings SET labelled = 0 WHERE labelled AND episode IS NOT NULL
    AND episode NOT IN (SELECT episode FROM reviews) AND id NOT IN (SELECT reading FROM examples)
    AND id NOT IN (SELECT json_extract(value, '$.id') FROM cameras, json_each(gate, '$.baseline'))
