import json
from urllib.parse import parse_qs, urlsplit

from grow_narrator.tent.alerts.channels import http_channels
from grow_narrator.tent.alerts.courier import couriers


def reply(handler, status):
    handler.send_response(status)
    handler.end_headers()


def deliver(narrator):
    for courier in couriers(narrator.tent, http_channels(narrator.settings.receivers)):
        courier.deliver()


def test_an_alert_waits_out_a_snooze_and_an_outage_under_one_id(open_narrator, make_rig, serve):
    received, answers = [], iter([500, 200, 200])

    def webhook(handler):
        received.append((handler.headers["Idempotency-Key"], json.loads(handler.body)))
        reply(handler, next(answers))

    narrator = open_narrator(webhook_url=serve(webhook))
    tent = narrator.tent
    make_rig(tent=tent).feed(1)
    tent.snooze("Tent", 1)
    deliver(narrator)
    assert received == []
    tent.snooze("Tent", 0)
    for _ in range(3):
        deliver(narrator)
    assert len(received) == 2 and received[0] == received[1]
    assert received[0][0] == received[0][1]["id"] and "still learning" in received[0][1]["text"]


def test_ntfy_gets_the_photo_or_else_the_words(open_narrator, make_rig, serve):
    received = []

    def ntfy(handler):
        received.append(
            (handler.command, parse_qs(urlsplit(handler.path).query), handler.body, handler.headers["Authorization"])
        )
        reply(handler, 400 if handler.command == "PUT" else 200)

    narrator = open_narrator(ntfy_url=f"{serve(ntfy)}/plants", ntfy_token="tk")
    tent = narrator.tent
    make_rig("Zelt ü & Co", tent=tent).feed(1)
    deliver(narrator)
    (_, query, photo, token), (method, _, words, _) = received
    assert query["title"][0].startswith("Zelt ü & Co: ") and photo[:2] == b"\xff\xd8" and token == "Bearer tk"
    assert (method, words.decode()) == ("POST", query["message"][0])
    assert tent.history.alerts.undelivered("ntfy") == []
