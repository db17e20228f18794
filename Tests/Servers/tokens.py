"""An HTTP server on the loopback that limits tokens in a sliding window. Usage: tokens.py TOKENS SECONDS

The path of a request is its cost, which the body of the answer repeats. The server prints its port, and then each status.
"""

import sys
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER_TIME = 0.2


class Handler(BaseHTTPRequestHandler):
    lock = threading.Lock()
    window: deque[tuple[float, int]] = deque()

    def do_GET(self) -> None:
        cost, (tokens, seconds) = int(self.path[1:]), map(float, sys.argv[1:])
        with self.lock:
            now = time.monotonic()
            while self.window and self.window[0][0] + seconds <= now:
                self.window.popleft()
            is_refused = sum(amount for _, amount in self.window) + cost > tokens
            wait = self.window[0][0] + seconds - now if is_refused else ANSWER_TIME
            if not is_refused:
                self.window.append((now, cost))
            print(429 if is_refused else 200, flush=True)
        body = b"0" if is_refused else b"%d" % cost
        time.sleep(0 if is_refused else wait)
        self.send_response_only(429 if is_refused else 200)
        if is_refused:
            self.send_header("Retry-After", f"{wait:.3f}")
        self.send_header("Content-Length", f"{len(body)}")
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 64


if __name__ == "__main__":
    with Server(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
