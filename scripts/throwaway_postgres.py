"""A real PostgreSQL server on a free loopback port, removed afterwards. For tests and benchmarks.

    with ThrowawayPostgres({"fsync": "off"}) as server:
        url = server.create_database()

Run this file to get a server by hand: it prints a URL and stops at Ctrl-C.
"""

import argparse
import contextlib
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

SUPERUSER = "postgres"
WAIT_SECONDS = 120


class PostgresUnavailable(RuntimeError):
    """The server programs are missing, or the server did not start."""


def find_bin() -> Path:
    """The folder of server programs: ICFSQL_PG_BIN, else the one on PATH, else a system package's."""
    if chosen := os.environ.get("ICFSQL_PG_BIN"):
        if not Path(chosen, "initdb").exists():
            raise PostgresUnavailable(f"ICFSQL_PG_BIN is {chosen}, which holds no initdb")
        return Path(chosen).resolve()
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    packaged = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *Path("/usr").glob("pgsql-*/bin/initdb")]
    if packaged:
        return max(packaged).parent
    raise PostgresUnavailable(
        "no PostgreSQL server programs found: install them (apt-get install postgresql, brew install "
        "postgresql, or conda-forge's postgresql), or set ICFSQL_PG_BIN to the folder that holds initdb"
    )


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def unprivileged() -> dict[str, Any]:
    """Arguments for `subprocess` that drop root, which PostgreSQL and PgBouncer refuse to run as."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(path: Path) -> None:
    """Give `path` to the user that the server runs as."""
    if owner := unprivileged():
        os.chown(path, owner["user"], owner["group"])


class ThrowawayPostgres:
    """`options` are server settings, read at each start. Every role shares one random `password`.

    A given `data_directory` is left in place. Under root, the user `nobody` must be able to reach it
    and the server programs, which rules out pytest's `tmp_path`. To start on another server's data,
    such as a base backup, first set `password` to that server's.
    """

    def __init__(
        self,
        options: Mapping[str, object] | None = None,
        *,
        data_directory: Path | str | None = None,
        bin_directory: Path | str | None = None,
    ) -> None:
        self.bin = Path(bin_directory).resolve() if bin_directory else find_bin()
        self.options = dict(options or {})
        self.password = secrets.token_hex(12)
        self.port = free_port()
        self.process: subprocess.Popen[bytes] | None = None
        self._scratch = Path(tempfile.mkdtemp(prefix="icfsql-postgres-"))
        hand_over(self._scratch)
        self.data_directory = Path(data_directory or self._scratch / "data").resolve()
        self.log = self._scratch / "server.log"

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def url(self) -> str:
        """The superuser's URL for the maintenance database."""
        return self.url_for("postgres")

    def url_for(self, database: str, role: str = SUPERUSER) -> str:
        return f"postgresql://{role}:{self.password}@127.0.0.1:{self.port}/{database}"

    def superuser_url(self, url: str) -> str:
        """The superuser's URL for the database that `url` names."""
        return self.url_for(_database_of(url))

    def start(self) -> None:
        if not (self.data_directory / "PG_VERSION").exists():
            self._initdb()
        settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", **self.options}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        self.process = self._spawn("postgres", "-D", self.data_directory, "-p", self.port, *flags)
        deadline = time.monotonic() + WAIT_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url, connect_timeout=5):
                return
            time.sleep(0.02)
        self.kill()
        raise PostgresUnavailable(f"PostgreSQL did not start:\n{self.log.read_text()[-2000:]}")

    def stop(self) -> None:
        """Shut down cleanly, disconnecting any clients."""
        self._end(signal.SIGINT)

    def kill(self) -> None:
        """Crash: every server process quits at once with no checkpoint, so the next start must recover."""
        self._end(signal.SIGQUIT)

    def restart(self) -> None:
        """Stop if running, then start on the same port with the same data."""
        self.stop()
        self.start()

    def close(self) -> None:
        if self.data_directory.is_relative_to(self._scratch.resolve()):
            self.kill()  # Nothing is worth a checkpoint.
        self.stop()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def create_database(self, name: str | None = None) -> str:
        """The URL of a new database, for its owner: a new role of the same name that is no superuser."""
        name = name or f"db_{secrets.token_hex(4)}"
        create = "CREATE DATABASE {0} OWNER {0} TEMPLATE template0"
        with psycopg.connect(self.url, autocommit=True) as admin:
            # Sort text by language as production databases do, so that relying on byte order shows.
            has_icu = admin.execute("SELECT 1 FROM pg_collation WHERE collname = 'en-US-x-icu'").fetchone()
            if has_icu and admin.info.server_version >= 150000:
                create += " LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"
            for statement in ("CREATE ROLE {0} LOGIN PASSWORD {1}", create):
                admin.execute(sql.SQL(statement).format(sql.Identifier(name), self.password))
        return self.url_for(name, role=name)

    def drop_database(self, url: str) -> None:
        with psycopg.connect(self.url, autocommit=True) as admin:
            name = sql.Identifier(_database_of(url))
            admin.execute(sql.SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(name))

    def _initdb(self) -> None:
        self.data_directory.mkdir(parents=True, exist_ok=True)
        password_file = self._scratch / "password"
        password_file.write_text(self.password)
        hand_over(self.data_directory)
        hand_over(password_file)
        login = ["--username", SUPERUSER, "--auth=scram-sha-256", "--pwfile", password_file]
        layout = ["--pgdata", self.data_directory, "--encoding=UTF8", "--locale=C", "--no-sync"]
        if self._spawn("initdb", *login, *layout).wait() != 0:
            raise PostgresUnavailable(f"initdb failed:\n{self.log.read_text()[-2000:]}")

    def _spawn(self, program: str, *arguments: object) -> "subprocess.Popen[bytes]":
        command = [str(part) for part in (self.bin / program, *arguments)]
        with self.log.open("ab") as log:
            try:
                return subprocess.Popen(command, cwd=self._scratch, stdout=log, stderr=log, **unprivileged())
            except PermissionError as error:
                raise PostgresUnavailable(f"{self.bin} must be readable by an unprivileged user") from error

    def _end(self, how: signal.Signals) -> None:
        if self.process is not None:
            self.process.send_signal(how)
            self.process.wait(WAIT_SECONDS)
            self.process = None


def _database_of(url: str) -> str:
    return urlsplit(url).path.lstrip("/")


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a throw-away PostgreSQL server until Ctrl-C.")
    parser.add_argument("options", nargs="*", metavar="NAME=VALUE", help="server settings")
    parser.add_argument("--print-bin", action="store_true", help="only print the folder of server programs")
    arguments = parser.parse_args()
    if arguments.print_bin:
        print(find_bin())
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = dict(option.partition("=")[::2] for option in arguments.options)
    with contextlib.suppress(KeyboardInterrupt), ThrowawayPostgres(options) as server:
        print(server.create_database("icfsql"), flush=True)
        signal.pause()


if __name__ == "__main__":
    try:
        main()
    except PostgresUnavailable as error:
        sys.exit(str(error))
