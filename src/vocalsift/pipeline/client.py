"""The command of every rule: hand the job to the run's fork server, or else start it as a process of its own.

It is run as a bare script, and imports next to nothing, so that it starts in a hundredth of a second.
"""

import _signal
import _socket
import marshal
import os
import sys

if __name__ == "__main__":
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)  # the run reports an interruption
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.connect(os.environ["VOCALSIFT_SERVER"])
    except (KeyError, OSError):
        os.execv(sys.executable, [sys.executable, "-P", "-m", "vocalsift.pipeline", *sys.argv[1:]])
    connection.sendall(marshal.dumps([os.getcwd(), os.environ["VOCALSIFT_RUN"], sys.argv[1:]]))  # noqa: PTH109
    status = connection.recv(1)
    sys.exit(status[0] if status else "The job was killed, perhaps because memory ran out.")
