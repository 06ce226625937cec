"""A GTP engine that passes, and misbehaves as its first argument says once its third game starts."""

import sys
import time

fault, started = sys.argv[1], 0
print("A banner, as some engines print", flush=True)
for line in sys.stdin:
    command = line.split()[0]
    started += command == "clear_board"
    reply = {"name": "= Fake", "version": f"= {' '.join(sys.argv[2:])}", "genmove": "= PASS"}.get(
        command, "="
    )
    if command == "genmove" and started > 2:
        if fault == "crash":
            sys.exit("out of memory")
        if fault == "hang":
            time.sleep(600)
        reply = {"illegal": "= Z99", "refuse": "? cannot think", "resign": "= Resign"}.get(fault, reply)
    sys.stdout.buffer.write(reply.encode() + b"\r\n\r\n")
    sys.stdout.flush()
