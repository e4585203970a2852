"""The folders that hold built adapters. What is in them gets run, so only their owner may write."""

from __future__ import annotations

import fcntl
import grp
import os
import pwd
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import Unavailable

REMEDY = "set NANTRACE_CACHE to a folder of your own"


def folder(name: str) -> Path:
    """The place of one adapter, which need not exist."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if caches.startswith("~") and not os.environ.get("NANTRACE_CACHE"):
        raise Unavailable(f"there is no home folder to keep the adapter in; {REMEDY}")
    root = os.environ.get("NANTRACE_CACHE") or os.path.join(caches, "nantrace")
    return Path(os.path.realpath(os.path.join(root, "adapters", name)))


def require_private(path: Path) -> None:
    """Raises unless only this user and root can change `path`, or put another in its place."""
    for part in (path, *path.parents):
        try:
            status = part.stat()
        except FileNotFoundError:
            continue
        # In a sticky folder such as /tmp, others can add entries but cannot replace ours.
        guarded = status.st_mode & stat.S_ISVTX and part not in (path, path.parent)
        if not _is_trusted(status.st_uid) or (_others_can_write(status) and not guarded):
            raise Unavailable(
                f"other users can write to {part}, so no adapter is loaded from under it; "
                f"take that right away (chmod go-w), or {REMEDY}"
            )


def _is_trusted(owner: int) -> bool:
    # In a user namespace, root's files belong to an id that stands for everyone unmapped.
    return owner in (0, os.geteuid(), os.stat("/").st_uid)


def _others_can_write(status: os.stat_result) -> bool:
    by_group = status.st_mode & stat.S_IWGRP and not _is_own_group(status.st_gid)
    return bool(by_group or status.st_mode & stat.S_IWOTH)


def _is_own_group(gid: int) -> bool:
    """Many systems give each user a group of their own, and a umask that lets it write."""
    try:
        user, group = pwd.getpwuid(os.geteuid()), grp.getgrgid(gid)
    except KeyError:
        return False
    return group.gr_name == user.pw_name and set(group.gr_mem) <= {user.pw_name}


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Makes the folder, and waits until no other process is building in it."""
    for part in (*reversed(path.parents), path):
        if not part.is_dir():
            part.mkdir(mode=0o700, exist_ok=True)
    require_private(path / "lock")
    with open(path / "lock", "a") as lock:
        # Some network file systems have no locks. Each rank then builds, and the last one's stays.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            with suppress(OSError):  # closing would not do, if another thread forked meanwhile
                fcntl.flock(lock, fcntl.LOCK_UN)
