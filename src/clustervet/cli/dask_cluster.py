"""`--scheduler`: reach or start a Dask cluster, and stream Parquet files through it."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from clustervet.atomic import replacing
from clustervet.cli.options import TableOptions
from clustervet.compute.parallel import thread_count, use_workers
from clustervet.errors import InputError
from clustervet.files.parquet_parts import parts_of
from clustervet.files.source import open_source
from clustervet.files.write import output_format

_CONNECT_SECONDS = 4
# Small enough that a worker with 1 GB holds a few partitions and their features.
_PARTITION = "64MiB"
_LOCAL_SETTINGS = {
    "distributed.admin.tick.limit": "1h",
    # A worker reads no partition ahead, and Arrow keeps no freed memory that Dask cannot spill.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.nanny.environ": {"ARROW_DEFAULT_MEMORY_POOL": "system"},
}


def check_streamable(files: Sequence[str], options: TableOptions) -> None:
    if options.transpose or options.annotations:
        raise InputError(
            "--transpose and --annotations need the table in memory. Drop --scheduler."
        )
    for file in (part.file for path in files for part in parts_of(path)):
        if file == "-" or ("://" not in file and open_source(file).start(4) != b"PAR1"):
            raise InputError(
                f"--scheduler streams Parquet files only, and {file!r} is not one. "
                "Convert it, or leave out --scheduler to read it into memory."
            )
    if options.output and output_format(options.output) != ".parquet":
        raise InputError(
            "With --scheduler the rows stay on the workers, which write a folder of Parquet "
            "files. End --output with .parquet."
        )
    if options.output and options.output.exists():
        raise InputError(f"--output {str(options.output)!r} exists. Name a new folder.")


@contextmanager
def connected(options: TableOptions) -> Iterator[None]:
    """Work in this block runs on the cluster that the options name, if any."""
    if options.worker_memory and options.scheduler != "local":
        raise InputError("--worker-memory is for the workers of --scheduler local. Add that.")
    if options.scheduler is None:
        yield
        return
    if find_spec("distributed") is None or find_spec("pyarrow") is None:
        raise InputError(
            '--scheduler needs Dask. Install it with: python -m pip install "dask[complete]"'
        )
    import dask
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    with ExitStack() as stack:
        if options.scheduler == "local":
            stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
            address = stack.enter_context(_local_cluster(options.worker_memory))
        else:
            address = options.scheduler
        client = stack.enter_context(_client(address))
        stack.enter_context(use_workers(client))
        try:
            yield
        except (KilledWorker, CommClosedError) as error:
            raise InputError(
                f"The cluster could not finish ({str(error).splitlines()[0]:.200}). "
                "Check its logs, and give the workers more memory."
            ) from None


def _local_cluster(memory: str | None) -> Any:
    from dask.utils import parse_bytes
    from distributed import LocalCluster

    try:
        limit = parse_bytes(memory) if memory else "auto"
    except ValueError:
        limit = 0
    if limit != "auto" and int(limit) < 250_000_000:
        raise InputError(f"--worker-memory is a size of at least 250MB, not {memory!r}.")
    # After Ctrl-C, multiprocessing's tracker tidies up and would warn that it had to.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    return LocalCluster(
        n_workers=thread_count(),
        threads_per_worker=1,
        memory_limit=limit,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


def _client(address: Any) -> Any:
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS if isinstance(address, str) else 60)
    except (OSError, ValueError, RuntimeError) as error:
        cause = "it is no address" if isinstance(error, ValueError) else "nothing answers there"
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r}: {cause}. Give the address that "
            '"dask scheduler" prints, such as tcp://HOST:8786, or use --scheduler local.'
        ) from None
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise InputError(
            f'The scheduler has no workers. Start some with "dask worker {address}".'
        ) from None
    return client


def read_parquet(files: Sequence[str]) -> Any:
    import dask.dataframe
    import pyarrow.dataset

    # Workers have working folders of their own.
    parts = [part for path in files for part in parts_of(path)]
    paths = [file if "://" in file else os.path.abspath(file) for file, _ in parts]
    keys = pyarrow.schema((name, value.type) for name, value in parts[0].keys.items())
    dataset = {
        "format": pyarrow.dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us"),
        "partitioning": pyarrow.dataset.partitioning(keys, flavor="hive"),
    }
    try:
        return dask.dataframe.read_parquet(
            paths,
            dataset=dataset,
            blocksize=_PARTITION,
            split_row_groups="adaptive",
            # A row group is read whole, however large. Each of these saves a copy of it.
            read={"pre_buffer": False},
            arrow_to_pandas={"split_blocks": True},
        )
    except (OSError, ImportError, ValueError, pyarrow.ArrowException) as error:
        raise InputError(
            f"The Parquet files cannot be read ({error}). Check that each is whole."
        ) from None


def write_parquet(rows: Any, path: Path) -> None:
    with replacing(path) as folder:
        rows.to_parquet(
            folder, write_index=any(name is not None for name in rows._meta.index.names)
        )
