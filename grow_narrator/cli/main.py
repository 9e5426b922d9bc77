"""Starting the process, and ending it with one line when something is wrong."""

import gc
import io
import logging
import os
import sys

from grow_narrator.cli.terminal import warn
from grow_narrator.host.errors import NarratorError
from grow_narrator.host.npu import big_cores, is_rk3588


def main() -> None:
    # Starting up makes many objects and no garbage, and collecting at Python's usual pace is a tenth of its time.
    gc.set_threshold(50_000, 10, 10)
    log = logging.getLogger("grow_narrator")
    log.setLevel(logging.INFO)
    log.addHandler(logging.StreamHandler())
    # One little core among llama.cpp's threads would hold the big ones to its pace.
    if is_rk3588() and (cores := big_cores()):
        os.sched_setaffinity(0, cores)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that is not UTF-8 still gets its answer.
    try:
        _run(sys.argv[1:])
    except NarratorError as error:
        warn(str(error))
        sys.exit(2)
    except (OSError, MemoryError) as error:  # Such as output that was sent to a full disk.
        warn(f"Cannot go on: {str(error) or 'out of memory'}. Check the paths, the free space and the memory.")
        os._exit(2)  # A usual exit would try the failed output again.
    finally:
        gc.freeze()  # Spares the last collection, of objects that are about to go anyway.


def _run(arguments: list[str]) -> None:
    if arguments == ["tui"]:  # There is nothing to parse, and loading the parser would be a third of the wait.
        from grow_narrator.tui.app import NarratorApp

        NarratorApp().run_then_warn()
    else:
        from grow_narrator.cli.app import build_app

        build_app(next(iter(arguments), None))()
