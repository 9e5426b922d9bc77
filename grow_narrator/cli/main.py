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
    # Start-up makes many objects and no garbage, and collecting at Python's usual rate takes a tenth of its time.
    gc.set_threshold(50_000, 10, 10)
    log = logging.getLogger("grow_narrator")
    log.setLevel(logging.INFO)
    log.addHandler(logging.StreamHandler())
    # Use only the RK3588's fast cores, since one llama.cpp thread on a slow core would hold up all the others.
    if is_rk3588() and (cores := big_cores()):
        os.sched_setaffinity(0, cores)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that is not UTF-8 still gets its answer.
    try:
        _run(sys.argv[1:])
    except NarratorError as error:
        warn(str(error))
        sys.exit(2)
    except (OSError, MemoryError) as error:  # For example, when the output is redirected to a full disk.
        warn(f"Cannot go on: {str(error) or 'out of memory'}. Check the paths, the free space and the memory.")
        os._exit(2)  # sys.exit would try to flush the failed output again.
    finally:
        gc.freeze()  # This skips the garbage collection at exit, which would only waste time.


def _run(arguments: list[str]) -> None:
    # Skip Typer: there is nothing to parse, and importing it would be a third of the TUI's start-up time.
    if arguments == ["tui"]:
        from grow_narrator.tui.app import NarratorApp

        NarratorApp().run_then_warn()
    else:
        from grow_narrator.cli.app import build_app

        build_app(next(iter(arguments), None))()
