"""The hardware and versions that figures are stated with."""

import os
import platform
import re
import subprocess
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from benchmark.datasets import REPOSITORY
from benchmark.session import connect

_SETTINGS = ("fsync", "synchronous_commit", "shared_buffers", "max_wal_size", "work_mem", "jit")


def describe() -> dict[str, str]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    commit = subprocess.run(
        ["git", "describe", "--always", "--dirty"],
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
        check=False,
    ).stdout.strip()
    return {
        "Hardware": f"{os.cpu_count()} cores of {processor[1] if processor else platform.machine()},"
        f" {memory:.0f} GB of memory, {platform.system()}",
        "Load average at the start": f"{os.getloadavg()[0]:.1f}",
        "icfsql": f"{version('icfsql')} ({commit})" if commit else version("icfsql"),
        "Python": platform.python_version(),
        "DuckDB": version("duckdb"),
    }


def describe_postgres(url: str) -> dict[str, str]:
    with closing(connect("postgres", url)) as driver:
        release, *values = (
            driver.execute(f"SHOW {name}").fetchone()[0] for name in ("server_version", *_SETTINGS)
        )
    settings = ", ".join(f"{name} {value}" for name, value in zip(_SETTINGS, values, strict=True))
    return {"PostgreSQL": f"{release.split()[0]} ({settings})"}
