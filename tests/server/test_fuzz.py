"""Every route, with the values that Schemathesis makes from its OpenAPI entry, and some that have broken parsers."""

import json

import hypothesis
import schemathesis
from hypothesis import strategies as st
from schemathesis.core import NotSet

ODD = [
    None, True, 0, -1, 1, 2, 0.5, 1e308, 2**64, float("nan"), "", " ", ".", "\0", "\ud83c", "é" * 90, "x" * 3000,
    "{{ 7 }}", "healthy", "thrips", "user", "0001-01-01", "9999-12-31T23:59:59-23:00", "1,1,0,0",
    [], [None], [""], {}, {"": ""},
]  # fmt: skip


def with_an_odd_value(value, draw):
    """One value, at any depth, is replaced."""
    if not (isinstance(value, dict | list) and value):
        return draw(st.sampled_from(ODD))
    place = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed = value.copy()
    changed[place] = with_an_odd_value(value[place], draw)
    return changed


def confined(body, folder):
    """A made-up source or folder must name no host or device, and nothing outside `folder`."""
    if not isinstance(body, dict):
        return body
    places = [name for name in ("source", "folder") if isinstance(body.get(name), str)]
    return body | {name: f"{folder}/{body[name].replace('/', '').strip('. ')}" for name in places}


def fuzz(operation, server, folder):
    """Returns the statuses that came back."""
    statuses, takes_json = set(), any(body.media_type == "application/json" for body in operation.body)

    @hypothesis.given(operation.as_strategy(), st.data())
    @hypothesis.settings(
        max_examples=120 if takes_json else 25,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    def send(case, data):
        # Made-up ids would nearly all be unknown, and would get no further than a 404.
        ids = {name: data.draw(st.sampled_from([1, 2, 17, 0, made])) for name, made in case.path_parameters.items()}
        query, body = dict(case.query or {}), case.body
        if data.draw(st.booleans()):
            body = with_an_odd_value(body, data.draw)
            query = {name: ascii(data.draw(st.sampled_from(ODD))).strip("'") for name in query}
        content = json.dumps(confined(body, folder)) if takes_json and not isinstance(body, NotSet) else None
        url = operation.path.format(**ids)
        reply = server.http.request(case.method, url, params=query, content=content, headers=server.keyed)
        assert reply.status_code != 500 and "The server failed" not in reply.text, (url, query, content)
        if reply.headers.get("content-type") == "application/json" and operation.path.startswith("/api/v1/"):
            operation.validate_response(reply)
        statuses.add(reply.status_code)

    send()
    return statuses


def test_no_request_makes_the_server_fail_or_stray_from_its_schema(wilting_home, start_server, tmp_path):
    (folder := tmp_path / "empty").mkdir()
    server, statuses = start_server("--mode", "plain"), set()
    # A camera's own time has no zone, which JSON Schema's date-time would demand.
    description = server.http.get("/openapi.json").text.replace('"date-time"', '"local-date-time"')
    api = schemathesis.openapi.from_dict(json.loads(description))
    api.config.update(base_url=server.url)
    operations = [one.ok() for one in api.get_all_operations()]
    for operation in sorted(operations, key=lambda one: one.method == "delete"):
        if not operation.path.endswith("/events"):
            statuses |= fuzz(operation, server, folder)
    assert {200, 201, 400, 404} <= statuses
