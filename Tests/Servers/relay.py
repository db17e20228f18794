"""Passes TCP on to a port of the loopback, late. Usage: relay.py PORT ROUND_TRIP_SECONDS [lose]

It prints its own port. With `lose` it closes the connection in place of the first answer to a script.
"""

import socket
import sys
import threading
import time

port, delay, is_losing = int(sys.argv[1]), float(sys.argv[2]) / 2, threading.Event()
if sys.argv[3:]:
    is_losing.set()


def pump(source: socket.socket, sink: socket.socket) -> None:
    while piece := source.recv(65536):
        if piece.startswith(b"*") and b"\r\n:" in piece and is_losing.is_set():
            is_losing.clear()
            break
        time.sleep(delay)
        sink.sendall(piece)
    sink.shutdown(socket.SHUT_WR)


with socket.create_server(("127.0.0.1", 0)) as listener:
    print(listener.getsockname()[1], flush=True)
    while True:
        near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        for ends in ((near, far), (far, near)):
            threading.Thread(target=pump, args=ends, daemon=True).start()
