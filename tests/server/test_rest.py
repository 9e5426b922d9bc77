import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
from httpx_sse import connect_sse
from starlette.datastructures import Headers

from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.server.access import Access

SECRET = "s3cret-Pw"


def message_of(reply, status):
    assert reply.status_code == status, reply.text
    assert reply.json()["error"].keys() == {"message", "type", "code", "param"}
    return reply.json()["error"]["message"]


def test_a_camera_from_adding_to_removing(start_server, serve, eventually):
    def camera(handler):
        handler.send_response(200)
        handler.end_headers()
        handler.wfile.write(scene_jpeg(seed=len(calls)))
        calls.append(handler.path)

    calls, server = [], start_server("--mode", "plain")
    http, source = server.http, serve(camera).replace("//", f"//me:{SECRET}@") + f"/?pw={SECRET}"
    new = {"name": "Tent", "source": source, "headers": {"X-Key": SECRET}}
    assert "key" in message_of(http.post("/api/v1/cameras", json=new), 401)
    assert "key" in message_of(http.post("/api/v1/cameras/preview", json=new), 401) and calls == []
    replies = [
        http.post("/api/v1/cameras", json=new | bad, headers=server.keyed)
        for bad in ({"rotation": 5}, {"headers": {"a": f"{SECRET}\n" * 2}}, {}, {})
    ]
    assert [reply.status_code for reply in replies] == [400, 400, 201, 400]
    assert replies[2].json()["trial"] == {"worked": True, "message": "It gave a picture of 480 by 360."}
    eventually(lambda: http.get("/api/v1/cameras/1").json()["verdict"]["status"] == "learning")
    with http.stream("GET", "/api/v1/events") as events:
        replies += [http.post("/api/v1/cameras/1/confirm"), http.post("/api/v1/cameras/1/check")]
        assert next(line for line in events.iter_lines() if line.startswith("event:")) == "event: camera"
    assert replies[-1].json()["verdict"]["status"] == "healthy"
    replies += [http.post("/api/v1/cameras/1/notes", json={"note": "flip"}), http.get("/api/v1/readings?limit=2")]
    assert replies[-2].json()["stage"] == "flower"
    assert http.get(f"/api/v1/readings/{replies[-1].json()[0]['id']}/frame").content[:2] == b"\xff\xd8"
    assert http.patch("/api/v1/cameras/1", json={"rotation": 90}, headers=server.keyed).json()["confirmed"] is False
    assert http.delete("/api/v1/cameras/1", headers=server.keyed).status_code == 204
    assert message_of(http.get("/api/v1/cameras/1"), 404)
    http.post("/api/v1/ask?q=private", json={"questions": ["my private question"]}, headers=server.keyed)
    eventually(lambda: "POST /api/v1/ask 200" in server.log.read_text())
    shown = server.log.read_text() + "".join(reply.text for reply in replies)
    assert not any(word in shown for word in (SECRET, server.key, "private"))
    assert (server.home / "key").stat().st_mode & 0o777 == 0o600


def test_a_photo_its_heat_map_and_its_walk_through(shared_server, blighted_leaf):
    http = shared_server.http
    reading = http.post("/api/v1/photos", content=blighted_leaf.read_bytes()).json()
    assert reading["verdict"]["conditions"] == ["late_blight"] and reading["narration"]["mode"] == "guided"
    assert (
        len({http.get(f"/api/v1/readings/{reading['id']}/frame?view={view}").content for view in ("plain", "heat")})
        == 2
    )
    answers = {}
    while question := (
        step := http.post("/api/v1/walk", json={"answers": answers, "reading_id": reading["id"]}).json()
    )["question"]:
        answers[question["id"]] = "fuzz" if question["id"] == "pattern" else "not_sure"
    assert step["kept_as_example"] and "late_blight" in step["reading"]["verdict"]["conditions"]
    assert http.get("/api/v1/guide?name=late blight").json()[0]["title"] == "late blight"


def test_a_posted_verdict_is_recorded_once_and_can_raise_an_episode(start_server, home, blight):
    (home / "catalogue.toml").write_text(
        '[conditions.zebra_chip]\nname="zebra chip"\ncategory="bacterial"\nfamily="blights"\nurgency="low"\n'
        'signs="stripes"\ncheck="cut one open"\nstep="keep it apart"'
    )
    http = start_server("--mode", "plain").http
    message = {"id": 7, "verdict": blight | {"camera": "Row 1", "conditions": ["zebra_chip"], "family": "blights"}}
    first, second = (
        http.post("/api/v1/verdicts", content=b"\xef\xbb\xbf" + json.dumps(message).encode()).json() for _ in "12"
    )
    assert first == second and "zebra chip" in first["narration"]["text"]
    assert http.get("/api/v1/cameras").json()[0]["problem"] is True
    assert http.post("/api/v1/episodes/1/review", json={"answer": "problem"}).json()["episode"]["answer"] == "problem"
    assert http.post("/api/v1/review/undo").json()["answer"] is None


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/nowhere", None, 404, "Not Found"),
        ("PUT", "/health", None, 405, "Not Allowed"),
        ("GET", f"/api/v1/readings/{10**30}", None, 400, "reading_id"),
        ("GET", "/api/v1/readings/999999/frame", None, 404, "no reading"),
        ("POST", "/api/v1/photos", b"", 400, "empty"),
        ("POST", "/api/v1/photos?region=1,1,0,0", b"x", 400, "not a region"),
        ("POST", "/api/v1/photos?crop=tomatto", scene_jpeg(), 400, "'tomato'"),
        ("POST", "/api/v1/verdicts", b'{"status": "fine"}', 400, "status"),
        ("POST", "/api/v1/verdicts", b'{"status": "healthy", "time": "0001-01-01T00:00:00"}', 400, "year 1"),
        ("POST", "/api/v1/verdicts", b"[" * 50_000, 400, "nested"),
        ("POST", "/api/v1/walk", b"{", 400, "JSON"),
        ("POST", "/api/v1/walk", b" " * 256_001, 413, "256,000"),
        ("POST", "/v1/chat/completions", b'{"messages": []}', 400, "no user message"),
        ("POST", "/v1/chat/completions", b"[" * 200_000, 400, ""),
    ],
    ids=lambda value: str(value)[:30],
)
def test_one_error_shape(shared_server, method, path, body, status, cause):
    assert cause in message_of(shared_server.http.request(method, path, content=body), status)


def test_a_body_past_the_limit_is_refused_before_it_is_sent(shared_server):
    with socket.create_connection(("127.0.0.1", shared_server.http.base_url.port), timeout=30) as connection:
        connection.sendall(b"POST /api/v1/photos HTTP/1.1\r\nHost: localhost\r\nContent-Length: 32000001\r\n\r\n")
        assert connection.recv(99).startswith(b"HTTP/1.1 413")
    assert message_of(shared_server.http.post("/api/v1/walk", content=(b" " * 999 for _ in range(300))), 413)


def test_large_bodies_wait_their_turn_unread_while_small_ones_are_served(start_server, blight, eventually):
    http = start_server("--mode", "plain").http
    address = ("127.0.0.1", http.base_url.port)

    def announce(connection, size):
        head = f"POST /api/v1/photos HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\nExpect: 100-continue"
        connection.sendall(f"{head}\r\n\r\n".encode())

    with socket.create_connection(address, timeout=30) as first, socket.create_connection(address) as second:
        announce(first, 32_000_000)
        assert first.recv(99).startswith(b"HTTP/1.1 100")
        announce(second, 1_000_000)
        eventually(lambda: http.get("/health").json()["queued"] == 2)
        assert http.post("/api/v1/verdicts", json=blight).status_code == 201
        with pytest.raises(BlockingIOError):
            second.recv(99, socket.MSG_DONTWAIT)
        first.close()
        second.settimeout(30)
        assert second.recv(99).startswith(b"HTTP/1.1 100")
    eventually(lambda: http.get("/health").json()["queued"] == 0)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"X-Forwarded-For": "192.168.1.9"}, 401),
    ],
)
def test_other_pages_cannot_call_it(shared_server, headers, status):
    assert message_of(shared_server.http.get("/api/v1/cameras", headers=headers), status)


def test_off_loopback_everything_but_the_page_needs_the_key(home):
    access = Access(home, on_loopback=False, allowed_hosts=frozenset(["plants.example"]))

    def status(path, host="192.168.1.4:8420", key=""):
        return (access.refusal("GET", path, Headers({"host": host, "authorization": f"Bearer {key}"})) or [200])[0]

    assert [
        status(path) for path in ("/", "/page/main.js", "/health", "/v1/models", "/api/tags", "/page/../health")
    ] == [200, 200, 401, 401, 401, 401]
    assert status("/health", key="é") == 401
    hosts = ("192.168.1.4", "[fd00::1]:8420", "pi.local:8420", "plants.example", "rebound.example")
    assert [status("/health", host, access.key) for host in hosts] == [200, 200, 200, 200, 403]


def test_on_a_lan_it_shows_a_link_whose_key_opens_it(in_namespace, tmp_path):
    (tmp_path / "phone.py").write_text("""if True:
        import fcntl, httpx, os, pty, socket, struct, subprocess
        # A LAN address for this namespace's own interface (SIOCSIFADDR).
        address = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("192.168.77.5"))
        fcntl.ioctl(socket.socket(), 0x8916, address)
        screen, terminal = pty.openpty()
        server = subprocess.Popen(["narrator", "serve", "--host", "0.0.0.0", "--mode", "plain"], stdout=terminal)
        os.close(terminal)
        try:
            lines = open(screen, encoding="utf-8")
            url, key = [lines.readline() for _ in range(2)][1].split()[-1].split("/#key=")
            http = httpx.Client(base_url=url, trust_env=False, timeout=60)
            calls = [("/", "none"), ("/api/v1/cameras", "wrong"), ("/api/v1/cameras", key)]
            statuses = [http.get(path, headers={"Authorization": f"Bearer {sent}"}).status_code for path, sent in calls]
            print(url, *statuses, http.get("http://127.0.0.1:8420/health").status_code, "\\u2588" in lines.readline())
        finally:
            server.terminate()
    """)
    done = in_namespace(f"python {tmp_path}/phone.py")
    assert done.stdout.split() == ["http://192.168.77.5:8420", "200", "401", "200", "401", "True"], done.stderr


def test_the_api_is_documented_and_times_itself(shared_server):
    http = shared_server.http
    assert {"/api/v1/photos", "/api/chat", "/v1/chat/completions"} <= http.get("/openapi.json").json()["paths"].keys()
    http.get("/api/v1/cameras")
    assert http.get("/health").json()["latency"]["GET /api/v1/cameras"]["median_ms"] > 0


def test_a_crowd_gets_true_answers_or_is_told_to_retry(start_server, narrator, blight):
    http = start_server("--no-cache", NARRATOR_QUEUE_LENGTH="6").http
    with ThreadPoolExecutor(50) as crowd:
        replies = list(crowd.map(lambda _: http.post("/api/v1/verdicts", json=blight), range(50)))
    assert {reply.status_code for reply in replies} == {201, 429}
    for reply in replies:
        if reply.status_code == 429:
            assert int(reply.headers["Retry-After"]) > 0
        else:
            assert narrator.verify(blight, reply.json()["narration"]["text"]).ok
    assert http.get("/health").json()["queued"] == 0


def test_a_client_that_leaves_frees_the_model(start_server, serve, eventually):
    started, ended = [], []

    def endless_model(handler):
        handler.send_response(200)
        handler.end_headers()
        started.append(True)
        try:
            while True:
                time.sleep(0.02)
                handler.wfile.write(b'data: {"choices": [{"delta": {"content": ""}}]}\n\n')
        finally:
            ended.append(True)

    server = start_server(NARRATOR_SERVER_URL=serve(endless_model), NARRATOR_TIMEOUT_SECONDS="3600")
    reading = server.http.post("/api/v1/photos?narrate=false", content=scene_jpeg()).json()
    for count in (1, 2):  # The second shows that leaving did not count as the model's failure.
        with server.http.stream("POST", "/api/v1/ask", json={"questions": [""], "reading_id": reading["id"]}) as reply:
            lines = reply.iter_lines()
            assert "text" in json.loads(next(lines))
            eventually(lambda count=count: len(started) == count)
        eventually(lambda count=count: len(ended) == count and server.http.get("/health").json()["queued"] == 0)


def test_the_api_serves_every_label_and_rule_that_a_screen_needs(wilting_home, start_server, blight):
    http = start_server("--mode", "plain").http
    posted = http.post("/api/v1/verdicts", json=blight | {"camera": "Row"}).json()
    fields = ("sign", "is_flagged", "is_settled", "is_live", "has_own_gate", "recently_flagged")
    assert {one["id"]: [one[field] for field in fields] for one in http.get("/api/v1/cameras").json()} == {
        1: ["▲", True, False, True, True, 4],
        2: ["✓", False, True, True, True, 0],
        3: ["●", True, True, False, False, 1],
    }
    assert "FLAGGED" in http.get("/api/v1/cameras/1/steps").json()[2]["outcome"]
    assert http.get(f"/api/v1/readings/{posted['id']}/steps").json()[-1]["name"] == "Specialist"
    labels = http.get("/api/v1/labels").json()
    for note in labels["notes"]:
        assert http.post("/api/v1/cameras/2/notes", json={"note": note["id"]}).status_code == 200
    assert "What should I do?" in labels["suggested_questions"] and labels["snooze_hours"] == 12


def test_a_stream_of_events_starts_with_a_ping_and_can_be_resumed(start_server, blight):
    http = start_server("--mode", "plain").http
    http.post("/api/v1/verdicts", json=blight)
    with connect_sse(http, "GET", "/api/v1/events", headers={"Last-Event-ID": "1"}) as stream:
        ping, event = islice(stream.iter_sse(), 2)
    assert (ping.data, event.id, event.event, event.json()["reading_id"]) == ("", "2", "narration", 1)
