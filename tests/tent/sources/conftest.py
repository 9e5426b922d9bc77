import socket
import struct
import subprocess
import threading
from contextlib import suppress

import pytest

from grow_narrator.evals.scenes import scene_jpeg


@pytest.fixture
def rtsp_camera(tmp_path):
    """A minimal RTSP server on loopback, which relays real H.264 packets from ffmpeg over the same connection."""
    (tmp_path / "scene.jpg").write_bytes(scene_jpeg())
    listener, packets = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
    packets.bind(("127.0.0.1", 0))
    packets.settimeout(10)
    target = f"rtp://127.0.0.1:{packets.getsockname()[1]}?rtcpport={packets.getsockname()[1]}"
    encode = "-c:v libx264 -pix_fmt yuv420p -g 5 -tune zerolatency -rtpflags skip_rtcp -f rtp"
    command = ["ffmpeg", "-v", "quiet", "-re", "-loop", "1", "-i", tmp_path / "scene.jpg", *encode.split(), target]
    encoder = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    description = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\n"

    def answer():
        with suppress(OSError), listener.accept()[0] as client, client.makefile("r", newline="\r\n") as requests:
            method = ""
            while method != "PLAY":
                first, *lines = iter(lambda: requests.readline().strip(), "")
                method, sequence = first.split()[0], next(line for line in lines if line.startswith("CSeq"))
                body = description * (method == "DESCRIBE")
                headers = (
                    f"{sequence}\r\nSession: 1\r\nTransport: RTP/AVP/TCP;interleaved=0-1\r\nContent-Length: {len(body)}"
                )
                client.sendall(f"RTSP/1.0 200 OK\r\n{headers}\r\n\r\n{body}".encode())
            while packet := packets.recv(2000):
                client.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)

    threading.Thread(target=answer, daemon=True).start()
    yield f"rtsp://127.0.0.1:{listener.getsockname()[1]}/live"
    encoder.kill()
    encoder.wait()
    listener.close()
    packets.close()
