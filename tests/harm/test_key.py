import socket


def test_deleting_the_key_takes_effect_at_once(doors, cli, home):
    def status(key):
        return doors.http.get(
            "/health", headers={"X-Forwarded-For": "10.0.0.2", "Authorization": f"Bearer {key}"}
        ).status_code

    old = doors.server.key
    with doors.http.stream("GET", "/api/v1/events", timeout=10) as events:
        (home / "key").unlink()
        assert status(old) == 401
        events.read()  # It ends.
    new = cli("serve", "--show-key").stdout.strip()
    assert new != old and status(new) == 200


def test_any_sign_of_a_proxy_asks_for_the_key(open_doors):
    doors = open_doors(NARRATOR_ALLOWED_HOSTS="plants.example")
    names = ("X-Real-IP", "Via", "X-Forwarded-Host", "X-Forwarded-Proto", "CF-Connecting-IP", "Tailscale-User-Login")
    for headers in [{name: "1"} for name in names] + [{"Host": "plants.example"}]:
        assert doors.http.get("/api/v1/cameras", headers=headers).status_code == 401, headers
        assert doors.http.get("/api/v1/cameras", headers=headers | doors.server.keyed).status_code == 200
    with socket.create_connection(("127.0.0.1", doors.http.base_url.port)) as connection:
        connection.sendall(b"GET /api/v1/cameras HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        assert b" 401 " in connection.recv(99)
    assert doors.http.get("/api/v1/cameras").status_code == 200


def test_the_key_can_be_required_for_a_tunnel(open_doors):
    assert open_doors(NARRATOR_REQUIRE_KEY="true").http.get("/api/v1/cameras").status_code == 401
