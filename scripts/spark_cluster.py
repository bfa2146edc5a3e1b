"""A standalone Spark cluster on loopback, from PySpark's own jars, for tests and benchmarks."""

import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

HOST = "127.0.0.1"
_START_SECONDS = 120
# Short runs on few cores lose more to the optimising compiler than they gain from it.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {_START_SECONDS} seconds for {what}")
        time.sleep(0.02)


class SparkCluster:
    """A master and `workers` processes of one core each. Each worker runs its executor as a child."""

    def __init__(self, workers: int = 2, memory: str = "2g") -> None:
        self._workers, self._memory = workers, memory
        self._daemons: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        self._temporary = tempfile.TemporaryDirectory(prefix="icfsql-spark-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)
        with socket.create_server((HOST, 0)) as free:
            port = free.getsockname()[1]
        self.url = f"spark://{HOST}:{port}"
        try:
            self._start("master.Master", "--port", str(port))
            wait_until(lambda: self._has_logged(0, "ALIVE"), "the master")
            for number in range(1, self._workers + 1):
                work = str(self.folder / f"worker-{number}")
                self._start("worker.Worker", "-c", "1", "-m", self._memory, "-d", work, self.url)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for daemon in self._daemons:
            with suppress(ProcessLookupError):
                os.killpg(daemon.pid, signal.SIGKILL)  # the group that it leads, with its executor
            daemon.wait()
        self._temporary.cleanup()

    @contextmanager
    def session(self) -> Iterator[Any]:
        """A SparkSession that has an executor on every worker, and logs its events."""
        from pyspark.sql import SparkSession

        os.environ["SPARK_LOCAL_IP"] = HOST  # for the driver, which PySpark starts
        (self.folder / "events").mkdir()
        properties = {
            "spark.master": self.url,
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.driver.memory": "2g",
            "spark.driver.extraJavaOptions": QUICK_JVM,
            "spark.executor.memory": self._memory,
            "spark.executor.extraJavaOptions": "-XX:+UseSerialGC",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.sql.warehouse.dir": str(self.folder / "warehouse"),
            "spark.sql.maxPlanStringLength": "1000",
            "spark.locality.wait": "0",
            "spark.shuffle.io.maxRetries": "0",  # on loopback, an executor that does not answer is dead
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": str(self.folder / "events"),
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
        }
        with SparkSession.builder.config(map=properties).getOrCreate() as spark:
            self._context = spark.sparkContext._jsc.sc()
            wait_until(lambda: self._context.getExecutorIds().size() == self._workers, "the executors")
            yield spark

    @contextmanager
    def tasks(self) -> Iterator[list[dict[str, Any]]]:
        """After the block, the list holds Spark's record of each task that ended within it."""
        (log,) = (self.folder / "events").glob("app-*")
        self._context.listenerBus().waitUntilEmpty()
        start, found = log.stat().st_size, []
        yield found
        self._context.listenerBus().waitUntilEmpty()
        with log.open("rb") as events:
            events.seek(start)
            found += (
                json.loads(line) for line in events if line.startswith(b'{"Event":"SparkListenerTaskEnd"')
            )

    def signal_an_executor(self, how: signal.Signals) -> None:
        threads = Path(f"/proc/{self._daemons[-1].pid}/task").glob("*/children")
        children = [child for thread in threads for child in thread.read_text().split()]
        (executor,) = (
            child for child in children if b"Executor" in Path("/proc", child, "cmdline").read_bytes()
        )
        os.kill(int(executor), how)

    def _start(self, daemon: str, *arguments: str) -> None:
        import pyspark

        home = Path(pyspark.__file__).parent
        environment = {
            **os.environ,
            "SPARK_HOME": str(home),
            "SPARK_LOCAL_IP": HOST,
            "SPARK_LOCAL_DIRS": str(self.folder),
            "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_JVM} -Dspark.master.rest.enabled=false",
        }
        command = [home / "bin" / "spark-class", f"org.apache.spark.deploy.{daemon}", "--host", HOST]
        with (self.folder / f"{len(self._daemons)}.log").open("wb") as log:
            self._daemons.append(
                subprocess.Popen(
                    [
                        *command,
                        "--webui-port",
                        "0",
                        *arguments,
                    ],  # a daemon's status page cannot be turned off
                    env=environment,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            )

    def _has_logged(self, number: int, text: str) -> bool:
        log = (self.folder / f"{number}.log").read_text()
        if self._daemons[number].poll() is not None:
            raise RuntimeError(f"Spark did not start:\n{log[-2000:]}")
        return text in log
