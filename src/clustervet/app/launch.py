"""Starting the server, and the browser."""

import secrets
import socket
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import uvicorn

from clustervet.app.explorer import Explorer
from clustervet.app.files import File
from clustervet.app.guard import HOST, Guard
from clustervet.app.routes import application
from clustervet.app.warming import warm_up
from clustervet.app.working import Work
from clustervet.errors import InputError
from clustervet.files.source import open_source
from clustervet.render.terminal import tell


def serve(file: str | None, port: int, browser: bool) -> None:
    """Run until interrupted. Port 0 is any free one."""
    explorer, first = Explorer(), None
    if file is not None:
        # A folder of Parquet files is read in place. Anything else is tried now, for a quick error.
        content = Path(file) if Path(file).is_dir() else open_source(file).stored
        first = explorer.files.add(File(Path(file).name or Path(file).resolve().name, content))
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"Cannot use port {port}: {error.strerror}. Leave out --port.") from None
    with listener:
        token = secrets.token_urlsafe(32)
        guard = Guard(application(explorer, token, first), listener.getsockname()[1], token)
        print(guard.address, flush=True)
        tell(
            "The app runs at this address until you press Ctrl-C. Your data stays on this machine."
        )
        Work(warm_up)
        if browser:
            Thread(
                target=webbrowser.open, args=[guard.address_for_one_visit()], daemon=True
            ).start()
        # Its access log would show the token and the names of files.
        config = uvicorn.Config(
            guard,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
