"""Serve translations over HTTP: POST /translate and GET /status."""

import logging
import signal
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from nematus.cli.verbosity import set_verbosity
from nematus.config.command_line import parse
from nematus.config.serving import ServerOptions
from nematus.errors import NematusError

logger = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> None:
    options = ServerOptions(**parse(ServerOptions, argv, __doc__))
    set_verbosity(options.verbose)

    import uvicorn

    from nematus.inference.model_set import ModelSet
    from nematus.serving.application import create_application
    from nematus.serving.service import Service

    with ExitStack() as stack:
        # A port that is taken shows before the models load.
        listener = stack.enter_context(_bound_socket(options.host, options.port))
        models = stack.enter_context(closing(ModelSet(options, options.max_segment_tokens)))
        service = stack.enter_context(closing(Service(models, options)))
        threads = stack.enter_context(ThreadPoolExecutor(options.threads))
        application = create_application(service, options, threads)
        server = uvicorn.Server(
            uvicorn.Config(application, log_config=None, access_log=False, lifespan="off")
        )
        # Once it has finished its requests, uvicorn passes the signal on to the handler before it.
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, server.handle_exit))
        listener.listen()
        host, port = listener.getsockname()[:2]
        logger.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        server.run([listener])
    logger.info("Stopped")


def _bound_socket(host: str, port: int) -> socket.socket:
    """A name that has addresses of both kinds, like localhost, means its IPv4 address."""
    with ExitStack() as on_failure:
        try:
            *kind, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
            listener = on_failure.enter_context(socket.socket(*kind))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
        except (OSError, UnicodeError) as error:
            raise NematusError(f"cannot listen on {host}, port {port}: {error}") from None
        on_failure.pop_all()
    return listener
