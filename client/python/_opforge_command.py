"""Starts the `opforge` command. It is outside the package, whose import would load NumPy."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "opforge", "bin", "opforge")
    # Python ignores these signals, and the program would inherit that setting.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])
