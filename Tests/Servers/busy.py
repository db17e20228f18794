"""An HTTP server on the loopback that takes only so many requests. Usage: busy.py LIMITS SHORTEST LONGEST [RETRY_AFTER]

It prints its port. LIMITS is a rate such as 20/s, or numbers of open requests such as 8,2,8, which apply for 10 s each
from the first request on. An answer takes from SHORTEST to LONGEST seconds, and a refusal comes at once.
"""

import asyncio
import random
import sys
import time


class Server:
    def __init__(self, limits: str, shortest: float, longest: float, retry_after: str | None) -> None:
        self.is_rate = limits.endswith("/s")
        self.limits = [int(limit) for limit in limits.removesuffix("/s").split(",")]
        self.answer_times = (shortest, longest)
        self.refusal = b"429 Too Many Requests" + (f"\r\nRetry-After: {retry_after}".encode() if retry_after else b"")
        self.chance = random.Random(1)
        self.start: float | None = None
        self.open = self.second = self.in_second = 0

    def allows(self) -> bool:
        self.start = self.start or time.monotonic()
        now = max(time.monotonic() - self.start, 0)
        self.in_second = self.in_second + 1 if int(now) == self.second else 1
        self.second = int(now)
        limit = self.limits[min(int(now / 10), len(self.limits) - 1)]
        return self.in_second <= limit if self.is_rate else self.open < limit

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.readuntil(b"\r\n\r\n")
        is_allowed = self.allows()
        if is_allowed:
            self.open += 1
            await asyncio.sleep(self.chance.uniform(*self.answer_times))
            self.open -= 1
        writer.write(b"HTTP/1.1 " + (b"200 OK" if is_allowed else self.refusal) + b"\r\nContent-Length: 0\r\n\r\n")
        writer.close()


async def main(limits: str, shortest: str, longest: str, retry_after: str | None = None) -> None:
    server = Server(limits, float(shortest), float(longest), retry_after)
    async with await asyncio.start_server(server.serve, "127.0.0.1", 0) as listener:
        print(listener.sockets[0].getsockname()[1], flush=True)
        await listener.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
