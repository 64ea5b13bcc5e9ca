"""A damaged SPSS, Stata or SAS file can crash its reader, so another process tries it first."""

import io
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from threading import Thread

from clustervet.compute.parallel import checkpoint
from clustervet.errors import InputError
from clustervet.files.read import ReadOptions, load
from clustervet.files.source import Source
from clustervet.files.statistical import SIGNATURE_BYTES, statistical_format


def check_safe_to_read(source: Source, how: ReadOptions) -> None:
    if not statistical_format(source.start(SIGNATURE_BYTES)):
        return
    stored = source.stored
    sent = pickle.dumps((io.BytesIO(stored) if isinstance(stored, bytes) else stored, how))
    # It imports from where this process does, and never from a folder of data (-P).
    with subprocess.Popen(
        [sys.executable, "-Pm", __name__],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    ) as process:
        feeding = Thread(target=process.communicate, args=[sent], daemon=True)
        feeding.start()
        try:
            while feeding.is_alive():
                checkpoint()
                feeding.join(0.05)
        finally:
            process.kill()
            feeding.join()
    # Python's own errors end it with 1. The real reading will meet them too, and explain them.
    if process.returncode not in (0, 1):
        raise InputError(f"{source.name} is damaged, and cannot be read. Save it again.")


if __name__ == "__main__":
    with suppress(ImportError):
        import resource

        # A crash must not leave the table on disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    load(*pickle.load(sys.stdin.buffer))
