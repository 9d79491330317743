"""`provenance.json`: the code, packages, devices and data of each start or resumption of a run."""

import datetime
import importlib.metadata
import json
import platform
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax

from data_pipeline.support.files import write_atomically

FILE = "provenance.json"
_ROOT = Path(__file__).parents[2]


def add_start(workdir: Path, step: int, config: Mapping[str, Any], data: Mapping[str, Any]) -> None:
    packages = {dist.name: dist.version for dist in importlib.metadata.distributions() if dist.name}
    start = {
        "time": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "from_step": step,
        "seed": config["seed"],
        **_code(),
        "python": platform.python_version(),
        "hosts": jax.process_count(),
        "devices": [device.device_kind for device in jax.devices()],
        "checksums": data,
        "config": config,
        "packages": dict(sorted(packages.items())),
    }
    path = workdir / FILE
    earlier = json.loads(path.read_text("utf-8")) if path.exists() else []
    write_atomically(path, json.dumps([*earlier, start], indent=2) + "\n")


def _code() -> dict[str, Any]:
    """The commit of a checkout, or of an installation from a repository's address."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(_ROOT), *arguments]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()

    try:
        if (_ROOT / ".git").exists():
            changed = bool(git("status", "--porcelain", "--untracked-files=no"))
            return {"commit": git("rev-parse", "HEAD"), "uncommitted_changes": changed}
        origin = importlib.metadata.distribution("lcmt-jax").read_text("direct_url.json")
        return {"commit": json.loads(origin or "{}").get("vcs_info", {}).get("commit_id")}
    except (OSError, subprocess.CalledProcessError, importlib.metadata.PackageNotFoundError):
        return {"commit": None}
