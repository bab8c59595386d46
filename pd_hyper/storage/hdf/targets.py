"""Writing HDF5 stores. HDF5 cannot be changed safely in place, so a copy is changed and renamed."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import tables

from pd_hyper import commit
from pd_hyper.errors import ArgumentError, CorruptStoreError, StoreBusyError, StoreExistsError
from pd_hyper.storage.folders import LocalFolder, folder_at
from pd_hyper.storage.hdf import access, belongings, compression
from pd_hyper.storage.hdf.access import library, reading
from pd_hyper.storage.hdf.store import DRAFT, find_node, is_frame, is_store, key_path, open_hdf
from pd_hyper.storage.hdf.writing import GroupWriter
from pd_hyper.storage.joined import Joined
from pd_hyper.storage.store import Store
from pd_hyper.storage.target import Target

_CANNOT_WRITE = "the HDF5 library could not write, as on a full disk"
# Threads that write to open HDFStores take turns.
_open_stores = threading.RLock()


def hdf_target(file: Any, key: Any) -> Target:
    if isinstance(file, pd.HDFStore):
        return OpenTarget(file, key_path(key))
    place = folder_at(file)
    if not isinstance(place, LocalFolder):
        raise ArgumentError(f"HDF5 needs a local file, not {file}. Use to_parquet for a URL.")
    path = os.path.realpath(place.root)
    if path.encode(errors="replace").decode() != path:
        raise ArgumentError(f"HDF5 needs a path that is valid UTF-8, unlike {path!a}.")
    return PathTarget(Path(path), key_path(key))


class _HdfTarget(Target):
    default_options = compression.DEFAULTS

    def __init__(self, file: Any, path: Path, key: str) -> None:
        self.file, self.path, self.key, self.location = file, path, key, f"{path}:{key}"
        self.scratch = LocalFolder(str(path.parent)).scratch()

    def _exists(self) -> bool:
        return True

    def is_taken(self) -> bool:
        if not self._exists():
            return False
        with reading(self.file) as handle:
            node = find_node(handle, self.key)
            return node is not None and (not isinstance(node, tables.Group) or bool(node._v_leaves))

    def current(self) -> Store | None:
        return open_hdf(self.file, self.key) if self._exists() else None

    def _check_replaceable(self, handle: tables.File) -> None:
        """The arrays in a group that is not a frame are keys of their own."""
        node = find_node(handle, self.key)
        if isinstance(node, tables.Group) and node._v_leaves and not is_frame(node):
            raise StoreExistsError(
                f"{self.location} is a group of other data, so it is not overwritten. Choose "
                "another key."
            )
        if isinstance(node, tables.Leaf) and is_frame(node._v_parent):
            raise StoreExistsError(
                f"{self.location} is a part of the frame at {node._v_parent._v_pathname}, so it "
                "is not overwritten. Choose another key."
            )

    def _write(self, handle: tables.File, rows: Joined) -> None:
        """Write beside the key, then take its place. Keys below it stay."""
        with library():
            if DRAFT in handle.root:
                handle.remove_node("/", DRAFT, recursive=True)
            draft = handle.create_group("/", DRAFT)
        try:
            GroupWriter(draft, rows).write()
            with library():
                self._take_place(handle, draft)
        except BaseException as error:
            with library(), suppress(Exception):
                handle.remove_node("/", DRAFT, recursive=True)
            if isinstance(error, tables.HDF5ExtError):
                raise OSError(_CANNOT_WRITE) from error
            raise

    def _take_place(self, handle: tables.File, draft: tables.Group) -> None:
        above, name = self.key.rsplit("/", 1)
        try:
            parent = handle._get_or_create_path(above or "/", True)
            tables.path.check_name_validity(name)
            parent._g_check_group(parent)
        except (ValueError, TypeError, tables.NodeError) as error:
            raise ArgumentError(f"{self.key!r} cannot be a key in this file: {error}") from error
        old = find_node(handle, self.key)
        if isinstance(old, tables.Group):
            belongings.hand_over(old, draft)
        draft._f_move(parent, name, overwrite=True)


class OpenTarget(_HdfTarget):
    """A caller's ``HDFStore``."""

    def __init__(self, store: pd.HDFStore, key: str) -> None:
        super().__init__(store, Path(access.handle_of(store).filename).absolute(), key)

    @contextmanager
    def locked(self) -> Iterator[None]:
        if access.handle_of(self.file).mode == "r":
            raise ArgumentError(f'The HDFStore on {self.path} is read-only. Open it with mode="a".')
        with _open_stores:
            yield

    def replace(self, rows: Joined) -> None:
        with reading(self.file) as handle:
            self._check_replaceable(handle)
        self._write(handle, rows)
        with library():
            self.file.flush(fsync=handle.params["DRIVER"] != "H5FD_CORE")


class PathTarget(_HdfTarget):
    def __init__(self, path: Path, key: str) -> None:
        super().__init__(str(path), path, key)

    def _exists(self) -> bool:
        return self.path.exists() and (self.path.is_dir() or self.path.stat().st_size > 0)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with commit.locked(commit.beside(self.path, "lock"), self.path):
            if not self._exists():
                yield
                return
            # While it is open here, HDF5's own lock keeps other programs from writing to it.
            with library():
                handle = self._open_original()
            try:
                yield
            finally:
                with library():
                    handle.close()

    def _open_original(self) -> tables.File:
        if access.writer_of(self.path) is not None:
            raise StoreBusyError(
                f"{self.path} is open for writing in this process, and what is written there "
                "later would be lost. Pass that HDFStore instead of the path, or close it first."
            )
        if self.path.is_dir() or not tables.is_hdf5_file(self.file):
            raise StoreExistsError(
                f"{self.path} exists and is not an HDF5 file. Choose another path."
            )
        return access.open_file(self.path, "r")

    def replace(self, rows: Joined) -> None:
        with commit.replacing(self.path) as draft:
            others = self._other_nodes()
            if others:
                shutil.copyfile(self.path, draft)
            with library():
                handle = self._open_draft(draft, "a" if others else "w")
            try:
                with library():
                    self._free_space(handle)
                self._write(handle, rows)
            finally:
                with library():
                    handle.close()
            self._check(draft, others)

    def _other_nodes(self) -> set[str]:
        """What the file has besides the arrays at the key. If nothing, no copy is needed."""
        if not self._exists():
            return set()
        with reading(self.path) as handle:
            self._check_replaceable(handle)
            old = find_node(handle, self.key)
            has_notes = handle.root._v_attrs._f_list() or (
                isinstance(old, tables.Group) and belongings.other_attributes(old)
            )
            return _nodes_besides(handle, self.key) | ({"/"} if has_notes else set())

    def _open_draft(self, draft: Path, mode: str) -> tables.File:
        try:
            return access.open_file(draft, mode)
        except CorruptStoreError as error:
            raise OSError(_CANNOT_WRITE) from error

    def _free_space(self, handle: tables.File) -> None:
        """Space is only used again while the file stays open."""
        old = find_node(handle, self.key)
        if is_store(old):
            for leaf in belongings.own_arrays(old):
                leaf.remove()

    def _check(self, draft: Path, others: set[str]) -> None:
        """PyTables does not report it when the last writes to a file fail."""
        try:
            store = open_hdf(str(draft), self.key)
            with reading(draft) as handle:
                arrays = belongings.own_arrays(handle.get_node(self.key))
                is_whole = others <= _nodes_besides(handle, self.key) | {"/"}
                is_whole &= not any(isinstance(each, tables.UnImplemented) for each in arrays)
        except (CorruptStoreError, tables.HDF5ExtError, tables.NoSuchNodeError):
            store = None
        if store is None or not is_whole or store.damage():
            raise OSError("the new file did not read back as it was written, as on a full disk")


def _nodes_besides(handle: tables.File, key: str) -> set[str]:
    paths = set()
    waiting = [handle.root]
    while waiting:
        group = waiting.pop()
        if group._v_pathname == key:
            paths |= {each._v_pathname for each in belongings.other_nodes(group)}
        else:
            paths |= {
                tables.path.join_path(group._v_pathname, name)
                for name in [*group._v_children, *group._v_hidden]
            }
            waiting += group._v_groups.values()
    return paths - {key}
