"""A folder on any file system that Spark can reach, through the session's own Hadoop client."""

import os
import re
from typing import Any

from icfsql.errors import DatabaseError

Location = str | os.PathLike[str]


class Folder:
    def __init__(self, session: Any, location: Location) -> None:
        self.name = os.fspath(location)
        self._hadoop = session._jvm.org.apache.hadoop
        path = self._hadoop.fs.Path(self.name)
        self._files = path.getFileSystem(session._jsparkSession.sessionState().newHadoopConf())
        self._root = self._files.makeQualified(path)

    def uri(self, name: str = "") -> str:
        return str(self._path(name).toString())

    def pattern(self, name: str = "") -> str:
        """For reading, where Spark takes a path as a glob."""
        return re.sub(r"([\[\]{}*?\\])", r"\\\1", self.uri(name))

    def exists(self, name: str = "") -> bool:
        return bool(self._files.exists(self._path(name)))

    def names(self, name: str = "") -> list[str]:
        """What a folder holds. For a file, that is its own name."""
        found = self._files.listStatus(self._path(name)) if self.exists(name) else []
        return [status.getPath().getName() for status in found]

    def read(self, name: str = "", at_most: int = 1 << 20) -> bytes:
        stream = self._files.open(self._path(name))
        try:
            return bytes(stream.readNBytes(at_most))
        finally:
            stream.close()

    def write(self, name: str, text: str) -> None:
        stream = self._files.create(self._path(name))
        try:
            stream.write(text.encode())
        finally:
            stream.close()

    def rename(self, old: str, new: str) -> None:
        """As with mv, a folder that is renamed to an existing one lands inside it."""
        if not self._files.rename(self._path(old), self._path(new)):
            raise DatabaseError(f"{self.uri(old)} could not be renamed to {self.uri(new)}")

    def delete(self, name: str) -> None:
        self._files.delete(self._path(name), True)

    def delete_if_empty(self, name: str = "") -> None:
        if not self.names(name):
            self._files.delete(self._path(name), False)

    def _path(self, name: str) -> Any:
        return self._hadoop.fs.Path(self._root, name) if name else self._root
