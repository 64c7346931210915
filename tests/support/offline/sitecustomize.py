"""Loaded into every process of a command under test: notes each host that it turns to, and allows only loopback."""

import os
import sys


def _watch(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    with open(os.environ["HOSTS_NOTED_IN"], "a") as notes:  # noqa: PTH123
        print(host, file=notes)
    if host not in ("127.0.0.1", "localhost", "::1"):
        raise OSError(f"{host} is not this machine")


sys.addaudithook(_watch)
