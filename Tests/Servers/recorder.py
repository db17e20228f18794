"""An HTTP server on the loopback that stands in for the API in the manual's examples.

It prints its port, and then the method, path, content type and body of each request on one line. Paths under /v1/ are
answered in JSON. There, a path that ends in "gone" is not found, and the first request that mentions "busy" is refused.
A few pages link to each other.
"""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

USER = {"name": "Ann", "address": {"city": "Oslo"}, "usage": {"tokens": 9}}
LINKS = {"/": ["/news", "/shop#top", "http://elsewhere/"], "/news": ["/", "/shop", "/news/2"], "/news/2": ["/news"]}


class Handler(BaseHTTPRequestHandler):
    has_refused = False

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", "0"))).decode()
        print(f"{self.command} {self.path} {self.headers.get('Content-Type', '')} {body}".rstrip(), flush=True)
        if not self.path.startswith("/v1/"):
            self.answer(200, " ".join(f'<a href="{link}">' for link in LINKS.get(self.path, [])) or "ok")
        elif self.path.endswith("gone"):
            self.answer(404, "{}")
        elif "busy" in self.path + body and not Handler.has_refused:
            Handler.has_refused = True
            # The API for users names its wait only in the body, and refuses with status 200.
            self.answer(200 if "users" in self.path else 429, json.dumps({"error": "slow down", "retry_after": 1}))
        else:
            self.answer(200, json.dumps(USER))

    def do_POST(self) -> None:
        self.do_GET()

    def answer(self, status: int, text: str) -> None:
        self.send_response_only(status)
        self.send_header("Content-Length", f"{len(text) + 1}")
        self.end_headers()
        self.wfile.write(f"{text}\n".encode())


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
