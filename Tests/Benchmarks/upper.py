"""The worker of the manual. It answers each record in capitals."""

import json
import sys

for line in sys.stdin:
    task = json.loads(line)
    print(json.dumps({"seq": task["seq"], "output": task["record"].upper()}), flush=True)
