"""A model's folder. Tables are written once, under new names, and one rename makes them the model."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from icfsql.errors import ConflictError, InputError
from icfsql.spark.folder import Folder
from icfsql.spark.manifest import DATA, Manifest, manifest_file, no_model, pointer, versions

_TABLE_FOLDER = re.compile(r"(\d{8})-[0-9a-f]{12}-\w+")


def current(folder: Folder) -> Manifest | None:
    found = versions(folder.names())
    if not found:
        return None
    return Manifest.from_json(found[-1], folder.read(manifest_file(found[-1])), folder.name)


def required(folder: Folder) -> Manifest:
    if manifest := current(folder):
        return manifest
    raise no_model(folder.name)


def replaceable(folder: Folder, replace: bool) -> Manifest | None:
    """The model that a build would follow. A folder that holds anything else is not ours to write in."""
    old = current(folder)
    if old and not replace:
        raise InputError(
            f"there is already a model in {folder.name}: change it with apply, or give --replace"
        )
    if not old and set(folder.names()) - {DATA}:
        raise InputError(f"{folder.name} already exists and holds no model: choose another folder")
    return old


class Draft:
    """The version after `base`, while it is being written."""

    def __init__(self, folder: Folder, base: Manifest | None) -> None:
        self.folder, self._base = folder, base
        self.version = base.version + 1 if base else 1
        self._prefix = f"{self.version:08}-{secrets.token_hex(6)}-"
        self.kept: set[str] = set()

    def place(self, table: str) -> str:
        return f"{DATA}/{self.entry(table)}"

    def entry(self, table: str) -> str:
        return self._prefix + table

    def publish(self, manifest: Manifest) -> None:
        folder, text = self.folder, manifest.to_json()
        self.refuse_if_overtaken()
        folder.write(f"{self.place('pointer')}/model.json", text)
        self.kept = set(manifest.tables.values())  # before the rename, which an interruption may not stop
        folder.rename(self.place("pointer"), pointer(self.version))
        if folder.read(manifest_file(self.version)).decode() != text:
            self.kept = set()
            raise self._overtaken()
        self._remove_older_versions()

    def refuse_if_overtaken(self) -> None:
        if max(versions(self.folder.names()), default=0) >= self.version:
            raise self._overtaken()

    def discard_the_rest(self) -> None:
        for name in self.folder.names(DATA):
            if name.startswith(self._prefix) and name not in self.kept:
                self.folder.delete(f"{DATA}/{name}")
        if not (self._base or self.kept):
            self.folder.delete_if_empty(DATA)
            self.folder.delete_if_empty()

    def _overtaken(self) -> ConflictError:
        return ConflictError(f"another run changed the model in {self.folder.name} first: try again")

    def _remove_older_versions(self) -> None:
        """The one before stays, for jobs that are reading it. What killed runs left behind goes."""
        for version in versions(self.folder.names()):
            if version < self.version - 1:
                self.folder.delete(pointer(version))
        needed = self.kept | set(self._base.tables.values() if self._base else ())
        for name in self.folder.names(DATA):
            found = _TABLE_FOLDER.fullmatch(name)
            if found and int(found[1]) <= self.version and name not in needed:
                self.folder.delete(f"{DATA}/{name}")


@contextmanager
def drafting(folder: Folder, base: Manifest | None) -> Iterator[Draft]:
    draft = Draft(folder, base)
    try:
        yield draft
    except Exception:
        if not draft.kept:
            draft.refuse_if_overtaken()  # the winner has removed this run's files, which is why it failed
        raise
    finally:
        with suppress(Exception):  # with the JVM gone, the next version clears up
            draft.discard_the_rest()
