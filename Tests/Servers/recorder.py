"""An HTTP server on the loopback that accepts every request.

It prints its port, and then the method, path, content type and body of each request on one line.
"""

from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", "0"))).decode()
        print(f"{self.command} {self.path} {self.headers.get('Content-Type', '')} {body}".rstrip(), flush=True)
        self.send_response_only(200)
        self.send_header("Content-Length", "3")
        self.end_headers()
        self.wfile.write(b"ok\n")

    def do_POST(self) -> None:
        self.do_GET()


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
