"""A stand-in for the part of OpenAI's SDK that the manual's worker uses.

It refuses the first call for the model "busy". For each call it appends to the file "calls" how many calls are open.
"""

import asyncio
from types import SimpleNamespace


class APIStatusError(Exception):
    status_code = 429
    response = SimpleNamespace(headers={"retry-after": "1"})


class AsyncOpenAI:
    def __init__(self, max_retries: int = 2) -> None:
        assert max_retries == 0, "the SDK would retry by itself"
        self.chat = SimpleNamespace(completions=self)
        self.open = 0
        self.has_refused = False

    async def create(self, model: str = "", **_: object) -> SimpleNamespace:
        self.open += 1
        with open("calls", "a") as calls:
            print(self.open, file=calls)
        await asyncio.sleep(0.05)
        self.open -= 1
        if model == "busy" and not self.has_refused:
            self.has_refused = True
            raise APIStatusError
        choice = SimpleNamespace(message=SimpleNamespace(content="Oslo"))
        return SimpleNamespace(choices=[choice], usage=SimpleNamespace(total_tokens=9))
