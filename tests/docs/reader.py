"""Follows a page as its reader would, and compares what is printed with what the page shows."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from .pages import ROOT, Block

ADDRESS = re.compile(r"127\.0\.0\.1:\d+")


def matches(shown: str, printed: str) -> bool:
    """`...` stands for any text, and on a line of its own for any number of lines."""
    pattern = re.escape(shown).replace(re.escape("...\n"), ".*").replace(re.escape("..."), ".*")
    return re.fullmatch(pattern, printed, re.DOTALL) is not None


class Reader:
    """Works in a folder that looks like the checkout. What it starts runs until it is closed."""

    def __init__(self, folder: Path, *, ignore_stderr: bool = False) -> None:
        """`ignore_stderr` is for pages that use other frameworks, which log there."""
        self._folder = folder
        self._ignore_stderr = ignore_stderr
        self._addresses: dict[str, str] = {}
        self._cleanup = contextlib.ExitStack()
        for name in "examples", "user_ops":
            shutil.copytree(ROOT / name, folder / name)
        for name in "dist", "tests":
            (folder / name).symlink_to(ROOT / name)

    def close(self) -> None:
        self._cleanup.close()

    def follow(self, block: Block) -> None:
        code = ADDRESS.sub(lambda found: self._free_address(found[0]), block.code)
        if block.marker == "file":
            (self._folder / block.argument).write_text(code)
        elif block.language == "console":
            before, *steps = re.split(r"^\$ ((?:.*\\\n)*.*)\n", code, flags=re.MULTILINE)
            assert not before, f"{block}: a transcript starts with '$ '"
            for command, shown in zip(steps[::2], steps[1::2], strict=True):
                self._run(block, command, shown, may_fail=bool(shown))
        elif block.language == "python":
            comments = re.findall(r"^\s*print\(.*\)  # (.*\n)", code, re.MULTILINE)
            command = shlex.join(["python", "-u", "-c", f"{block.argument}\n{code}"])
            self._run(block, command, block.output or "".join(comments))
        else:
            self._run(block, code, block.output or "...")

    def _free_address(self, shown: str) -> str:
        """The page's own ports may belong to another program."""
        while shown not in self._addresses:
            with socket.create_server(("127.0.0.1", 0)) as server:
                address = f"127.0.0.1:{server.getsockname()[1]}"
            if address not in self._addresses.values():
                self._addresses[shown] = address
        return self._addresses[shown]

    def _run(self, block: Block, command: str, shown: str, may_fail: bool = False) -> None:
        path = [ROOT / "dist/opforge/bin", Path(sys.executable).parent, os.environ["PATH"]]
        settings = {
            "PATH": os.pathsep.join(map(str, path)),
            "PYTHONPATH": str(ROOT / "dist/python"),
            "GOPROXY": "off",
            "DEBUGINFOD_URLS": "",
        }
        # Not a pipe, which a command in the background would hold open.
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen(
                ["timeout", "600", "bash", "-eo", "pipefail", "-c", command],
                cwd=self._folder,
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=log if self._ignore_stderr else output,
                start_new_session=True,
            )
            self._cleanup.callback(end_group, process)
            # Left unreaped, so that its group's id goes to no other process before the end.
            ended = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            output.seek(0)
            log.seek(0)
            printed, logged = output.read(), log.read()
        report = f"{block}\n{command}\n-- printed:\n{logged}{printed}\n-- the page shows:\n{shown}"
        assert ended.si_status == 0 or (may_fail and ended.si_status == 1), report
        assert matches(shown, printed), report


def end_group(leader: subprocess.Popen[bytes]) -> None:
    os.killpg(leader.pid, signal.SIGKILL)
    leader.wait()
