"""Running code in a process of its own, which can be stopped at any moment, and whose crash ends only itself."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core import PottsbenchError, set_threads
from ..engine.threads import library_threads, thread_count


def run_program(command: Sequence[str], time_limit: float | None, environment: dict[str, str] | None = None) -> None:
    """Run it without a shell. It fails with its last words, and nothing that it started outlives it."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, start_new_session=True
        )
        try:
            status = process.wait(time_limit)
        except subprocess.TimeoutExpired:
            raise PottsbenchError(f"it was stopped at the time limit of {time_limit:g} s") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if status:
            log.seek(max(log.seek(0, os.SEEK_END) - 300, 0))
            last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
            raise PottsbenchError(f"it {how}" + (f": {last_words}" if last_words else ""))


def call_in_process(work: Callable[[], Any], time_limit: float | None) -> Any:
    """The pickles pass through a private folder, from this process to its child and back."""
    import cloudpickle

    with tempfile.TemporaryDirectory() as folder:
        request, reply = Path(folder, "request"), Path(folder, "reply")
        request.write_bytes(cloudpickle.dumps(work))
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | library_threads(thread_count())
        program = f"from {__name__} import serve; serve({folder!r}, {thread_count()})"
        run_program([sys.executable, "-P", "-c", program], time_limit, environment)
        if not reply.exists():
            raise PottsbenchError("it ended its process without a result")
        return cloudpickle.loads(reply.read_bytes())


def serve(folder: str, threads: int) -> None:
    import cloudpickle

    set_threads(threads)
    work = cloudpickle.loads(Path(folder, "request").read_bytes())
    Path(folder, "reply").write_bytes(cloudpickle.dumps(work()))
