"""Making years of history in a moment, for the benchmark."""

import json

from grow_narrator.tent.store.history import History


def pad_history(history: History, camera_id: int, total: int, narration: str) -> None:
    """Add older copies of the camera's first judged reading, until the history holds `total`."""
    history.database.all(
        "WITH RECURSIVE n(i) AS (SELECT max(id) + 1 FROM readings UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
        "INSERT INTO readings (id, camera, time, taken, source, status, verdict, levels, evidence, narration) "
        "SELECT i, camera, time, taken - 600 * i, source, status, verdict, levels, evidence, ? "
        "FROM n, (SELECT * FROM readings WHERE camera = ? AND evidence NOT NULL ORDER BY id LIMIT 1)",
        total,
        json.dumps({"text": narration, "mode": "plain"}),
        camera_id,
    )
