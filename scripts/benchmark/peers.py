"""The libraries we compare with. They run in an interpreter of their own, one at a time."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmark.datasets import REPOSITORY, Files
from benchmark.session import output_of
from benchmark.timing import Budget

PEERS = {
    "surprise-slope_one": "Surprise Slope One",
    "surprise-pearson": "Surprise Pearson k-NN",
    "lenskit-user": "LensKit user k-NN",
    "lenskit-item": "LensKit item k-NN",
    "implicit-cosine": "implicit cosine",
}
# torch goes in first and pinned, or LensKit would pull the newest build, with gigabytes of CUDA.
_INSTALLS = (["torch==2.13.0"], ["lenskit==2025.8.1", "scikit-surprise==1.1.5", "implicit==0.7.3"])
# These would hold the peers to one core, or to slow BLAS kernels.
_HANDICAPS = ("OPENBLAS_", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "LK_NUM_")


def own_environment(home: Path = REPOSITORY / ".venv-peers") -> Path:
    python, done = home / "bin" / "python", home / "installed.json"
    if not done.exists() or done.read_text() != json.dumps(_INSTALLS):
        print(f"installing the peers in {home}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        for packages in _INSTALLS:
            subprocess.run(
                [python, "-m", "pip", "install", "--quiet", *packages], check=True, stdout=sys.stderr
            )
        done.write_text(json.dumps(_INSTALLS))
    return python


def measure(
    python: Path, peer: str, files: Files, users: list[int], budget: Budget, batch: bool
) -> dict[str, Any]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_HANDICAPS)}
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "result.json")  # the libraries log to both streams
        job = {"peer": peer, "users": users, "budget": budget, "batch": batch, "out": str(out)}
        output_of(
            [python.absolute(), "-m", "benchmark.peer_worker"],
            input=json.dumps(job | files._asdict()),
            cwd=REPOSITORY / "scripts",
            env=environment,
        )
        return json.loads(out.read_text())
