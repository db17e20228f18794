"""An HTTP server on the loopback whose answers the paths dictate.

A path such as /429,200 gets the status 429 at its first request, and 200 from then on. A redirect leads to /200.
The server prints its port, and then the status and the path of each request.
"""

from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    requests: Counter[str] = Counter()

    def do_GET(self) -> None:
        statuses = self.path[1:].split(",")
        status = int(statuses[min(self.requests[self.path], len(statuses) - 1)])
        self.requests[self.path] += 1
        print(status, self.path, flush=True)
        self.send_response_only(status)
        self.send_header("Location", "/200")
        self.send_header("Content-Length", "0")
        self.end_headers()


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
