"""Runs inside the toolkit's own environment, which lacks this package, and talks over a pipe of its own."""

import sys
from multiprocessing.connection import Connection

import numpy as np


def main() -> None:
    from rknn.api import RKNN

    pipe = Connection(int(sys.argv[1]))
    job = pipe.recv()
    toolkit = RKNN(verbose=False)
    toolkit.config(mean_values=[job["mean"]], std_values=[job["std"]], target_platform="rk3588")
    if toolkit.load_onnx(job["onnx"]) or toolkit.build(do_quantization=bool(job["dataset"]), dataset=job["dataset"]):
        sys.exit("The toolkit could not build this model")
    if toolkit.export_rknn(job["export"]) if job["export"] else toolkit.init_runtime():
        sys.exit("The toolkit could not finish")
    pipe.send_bytes(b"ready")
    while not job["export"]:
        try:
            # Arrays travel as raw bytes, since the two environments' numpy versions cannot read each other's pickles.
            pixels = np.frombuffer(pipe.recv_bytes(), np.uint8).reshape(1, job["side"], job["side"], 3)
        except EOFError:
            return
        pipe.send_bytes(toolkit.inference(inputs=[pixels], data_format=["nhwc"])[0].astype(np.float32).tobytes())


if __name__ == "__main__":
    main()
