"""The process that loads the filters once and forks a worker for each connection.

So the workers share their models' memory, and one that dies is replaced in milliseconds.
"""

import contextlib
import gc
import logging
import os
import select
import shutil
import signal
import socket
import sys
from pathlib import Path

from poesia.core.memory import map_large_blocks, release_free_memory
from poesia.core.settings import Settings
from poesia.engine.children import announce_ready, run_as_child
from poesia.engine.worker import Worker

LARGE_BLOCK = 2**22  # a picture's layers are smaller, and are made anew for every picture

log = logging.getLogger(__name__)


def main(settings: Settings, sockets: list[socket.socket]) -> None:
    (listener,) = sockets
    worker = Worker(settings)
    map_large_blocks(LARGE_BLOCK)
    gc.collect()
    release_free_memory()
    gc.freeze()  # or the collector would write to, and so copy, every shared page
    gc.set_threshold(20_000)  # a page makes many objects and few cycles
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    announce_ready()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                listener.close()
                os.close(sys.stdin.fileno())
                _work_and_exit(worker, connection)
    # The parent was killed, or it would have stopped this process and removed its folder.
    shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)


def _work_and_exit(worker: Worker, connection: socket.socket) -> None:
    with contextlib.suppress(OSError):  # short of memory, Linux should end a worker before anything else
        Path("/proc/self/oom_score_adj").write_text("500")
    try:
        worker.serve(connection)
    except ConnectionError:
        pass  # the engine has gone, or no longer wants the answer
    except Exception:
        log.exception("A worker failed")
    finally:
        os._exit(0)


if __name__ == "__main__":
    run_as_child(main)
