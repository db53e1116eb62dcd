"""`python -m opforge.wheelhouse FOLDER [PIP OPTION...]` fills a folder from which pip installs the
project in the working directory with no index: its wheel, OpForge's, and those that they need."""

import base64
import csv
import hashlib
import importlib.metadata
import io
import subprocess
import sys
import zipfile
from pathlib import Path

# pip adds these when it installs a wheel.
_FROM_INSTALLER = {"INSTALLER", "RECORD", "REQUESTED", "direct_url.json"}


def _repack(installed: importlib.metadata.Distribution, folder: Path) -> Path:
    """Makes OpForge's wheel again from its installed files, as no index has it."""
    lines = (installed.read_text("WHEEL") or "").splitlines()
    tag = next(line.removeprefix("Tag: ") for line in lines if line.startswith("Tag: "))
    name = f"opforge-{installed.version}"
    path, record_name = folder / f"{name}-{tag}.whl", f"{name}.dist-info/RECORD"
    record = io.StringIO()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for file in installed.files or []:
            is_added = file.parts[0].endswith(".dist-info") and file.name in _FROM_INSTALLER
            if is_added or file.parts[0] == ".." or "__pycache__" in file.parts:
                continue
            data = file.read_binary()
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            wheel.write(str(file.locate()), str(file))
            csv.writer(record).writerow([file, f"sha256={digest}", len(data)])
        wheel.writestr(record_name, f"{record.getvalue()}{record_name},,\r\n")
    return path


def main(arguments: list[str]) -> int | str:
    """Returns the exit status, or the message of a failure."""
    if not arguments or arguments[0].startswith("-"):
        return "usage: python -m opforge.wheelhouse FOLDER [PIP OPTION...]"
    if not Path("pyproject.toml").is_file():
        return f"There is no pyproject.toml in {Path.cwd()}. Run this in your project's folder."
    try:
        installed = importlib.metadata.distribution("opforge")
    except importlib.metadata.PackageNotFoundError:
        return (
            "This OpForge was not installed from a wheel. Install the one that ./dev dist writes."
        )
    folder = Path(arguments[0])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        own = _repack(installed, folder)
    except OSError as error:
        return f"Cannot write OpForge's wheel to {folder}: {error}"
    # With the file named, pip never asks an index for a package called opforge.
    pip = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--wheel-dir", str(folder)]
    return subprocess.run([*pip, *arguments[1:], str(own), "."], check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
