"""A network between a run and a test's server, which can go silent without hanging up."""

import select
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress

import sqlalchemy as sa
from servers.base import with_url


@contextmanager
def relay(url):
    """The URL through the relay, and an event that silences it."""
    target, silent, over = sa.make_url(url), threading.Event(), threading.Event()

    def carry():
        peers = {}
        while not (over.is_set() or silent.is_set()):
            for end in select.select([door, *peers], [], [], 0.02)[0]:
                if end is door:
                    near = sockets.enter_context(door.accept()[0])
                    far = sockets.enter_context(
                        socket.create_connection((target.host, target.port))
                    )
                    peers |= {near: far, far: near}
                    continue
                with suppress(OSError):
                    if data := end.recv(2**16):
                        peers[end].sendall(data)
                        continue
                    peers[end].shutdown(socket.SHUT_WR)
                del peers[end]

    with socket.create_server(("127.0.0.1", 0)) as door, ExitStack() as sockets:
        thread = threading.Thread(target=carry)
        thread.start()
        try:
            port, query = door.getsockname()[1], {"connect_timeout": "2"}
            yield with_url(url, host="127.0.0.1", port=port, query=query), silent
        finally:
            over.set()
            thread.join()
