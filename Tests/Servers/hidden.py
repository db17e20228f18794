"""An HTTP server on the loopback with a limit that it does not publish. Usage: hidden.py window|bucket|ban|random

It prints its port, and then the status of each request with its time since the first request. An answer takes 10 to
20 ms. The limit of window and bucket is 20, then 8, then 30 a second, for 10 s each. That of ban is 10 a second, and
exceeding it brings a ban of 3 s. With random there is no limit, but one request in a hundred is refused.
"""

import random
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Limit:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.chance = random.Random(1)
        self.lock = threading.Lock()
        self.start: float | None = None
        self.window = self.used = 0
        self.tokens, self.last, self.banned_until = 5.0, 0.0, 0.0

    def allows(self, now: float) -> bool:
        limit = 10 if self.kind == "ban" else (20, 8, 30)[min(int(now / 10), 2)]
        if self.kind == "random":
            return self.chance.random() >= 0.01
        if self.kind == "bucket":
            self.tokens, self.last = min(self.tokens + (now - self.last) * limit, 5), now
            has_token = self.tokens >= 1
            self.tokens -= has_token
            return has_token
        if now < self.banned_until:
            return False
        self.used = self.used + 1 if int(now) == self.window else 1
        self.window = int(now)
        if self.used > limit and self.kind == "ban":
            self.banned_until = now + 3
        return self.used <= limit

    def status(self) -> int:
        with self.lock:
            self.start = self.start or time.monotonic()
            now = max(time.monotonic() - self.start, 0)
            status = 200 if self.allows(now) else 429
            print(status, f"{now:.3f}", flush=True)
            return status


class Handler(BaseHTTPRequestHandler):
    limit: Limit

    def do_GET(self) -> None:
        status = self.limit.status()
        time.sleep(random.uniform(0.01, 0.02))
        self.send_response_only(status)
        self.send_header("Content-Length", "0")
        self.end_headers()


if __name__ == "__main__":
    Handler.limit = Limit(sys.argv[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
