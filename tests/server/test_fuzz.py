"""Every route, with odd values in the places that its OpenAPI entry names."""

import json
import random
import re

ODD = [
    None, True, 0, -1, 1, 2, 0.5, 1e308, 2**64, float("nan"), "", " ", ".", "\0", "\ud83c", "é" * 90, "x" * 3000,
    "{{ 7 }}", "healthy", "thrips", "0001-01-01", "9999-12-31T23:59:59-23:00", "1,1,0,0",
    [], [None], [""], {}, {"": ""},
]  # fmt: skip


def odd_value(schema, types, chance, depth=0):
    """Mostly of the right shape, so that the request gets past the first check."""
    schema = chance.choice(schema.get("anyOf", [schema]))
    schema = types[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    if depth > 4 or chance.random() < 0.08:
        return chance.choice(ODD)
    if "properties" in schema:
        return {
            name: odd_value(field, types, chance, depth + 1)
            for name, field in schema["properties"].items()
            if name in schema.get("required", ()) or chance.random() < 2 / len(schema["properties"])
        }
    if "items" in schema:
        return [odd_value(schema["items"], types, chance, depth + 1) for _ in range(chance.randint(1, 2))]
    kinds = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}
    fitting = [one for one in ODD if isinstance(one, kinds.get(schema.get("type"), object))]
    return chance.choice(schema.get("enum") or fitting + ["user"] * 9 * (schema.get("title") == "Role"))


def test_no_request_makes_the_server_fail(wilting_home, start_server, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")  # An odd source is a folder under this one, and never an address.
    server, chance, statuses = start_server("--mode", "plain"), random.Random(0), set()
    api = server.http.get("/openapi.json").json()
    routes = [(path, *entry) for path, methods in api["paths"].items() for entry in methods.items()]
    for path, method, route in sorted(routes, key=lambda route: route[1] == "delete"):
        body = route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
        queries = [one for one in route.get("parameters", ()) if one["in"] == "query"]
        for _ in range(0 if path.endswith("/events") else 120 if body else 25):
            url = re.sub(r"\{.*?\}", lambda _: str(chance.choice([1, 1, 2, 17, 0, 2**62])), path)
            params = {one["name"]: ascii(chance.choice(ODD)).strip("'") for one in queries if chance.random() < 0.5}
            content = json.dumps(odd_value(body, api["components"]["schemas"], chance)) if body else None
            reply = server.http.request(method, url, params=params, content=content, headers=server.keyed)
            assert reply.status_code != 500 and "The server failed" not in reply.text, (url, params, content)
            statuses.add(reply.status_code)
    assert {200, 201, 400, 404} <= statuses
