"""What one would write in the place of pace: it sends each line to a worker, and prints the answer.

Usage: driver.py WORKER [ARG...]
"""

import json
import subprocess
import sys

with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
    assert worker.stdin is not None and worker.stdout is not None
    for seq, line in enumerate(sys.stdin, start=1):
        print(json.dumps({"seq": seq, "record": line.rstrip("\n")}), file=worker.stdin, flush=True)
        print(json.loads(worker.stdout.readline())["output"])
