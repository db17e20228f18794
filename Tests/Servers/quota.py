"""An HTTP server on the loopback that allows 20 requests in each second. Usage: quota.py retry-after|remaining

It prints its port, and then the status and the path of each request.
"""

import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

QUOTA = 20


class Handler(BaseHTTPRequestHandler):
    window_end = 0.0
    used = 0

    def do_GET(self) -> None:
        now = time.monotonic()
        if now >= Handler.window_end:
            Handler.window_end, Handler.used = now + 1, 0
        Handler.used += 1
        status, wait = 200 if Handler.used <= QUOTA else 429, f"{Handler.window_end - now + 0.001:.3f}"
        print(status, self.path, flush=True)
        self.send_response_only(status)
        if sys.argv[1] == "remaining":
            self.send_header("X-RateLimit-Remaining", f"{max(QUOTA - Handler.used, 0)}")
            self.send_header("X-RateLimit-Reset", wait)
        elif status == 429:
            self.send_header("Retry-After", wait)
        self.send_header("Content-Length", "0")
        self.end_headers()


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
