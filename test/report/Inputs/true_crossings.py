"""true_crossings.py SERVER BUG TENANT...: prints whose replies change with each tenant's prompt.

It needs no tracking, and so says whether the crossings that gputaint reports are the real ones.
"""

import subprocess
import sys

server, bug, *tenants = sys.argv[1:]


def replies(*arguments):
    command = [server, *arguments, *([] if bug == "none" else [bug])]
    return subprocess.check_output(command, text=True).splitlines()


usual = replies()
crossings = []
for source in map(int, tenants):
    changed = {n for n, reply in enumerate(replies(f"vary={source}")) if reply != usual[n]}
    assert source in changed, "a tenant's own reply must depend on its prompt"
    crossings += [f"{source} to {victim}" for victim in sorted(changed - {source})]
print(f"{bug}: {', '.join(crossings)}.")
