"""The one folder that programs may write in."""

import itertools
import os
from pathlib import Path

SMALLEST_FILE = 4096  # so that empty files count too


def exceeds(folder: Path, limit: int) -> bool:
    """Whether it holds more than this many bytes. What can't be measured counts as too much."""
    pending = [str(folder)]
    while pending and limit >= 0:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    limit -= max(entry.stat(follow_symlinks=False).st_size, SMALLEST_FILE)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # removed while we looked
        except OSError:
            return True
    return limit < 0


def wipe(folder: Path) -> None:
    """Empty it. Inner folders move to the top, as a program can nest deeper than `rmtree` goes."""
    numbered = (folder / str(number) for number in itertools.count())
    unused_paths = itertools.filterfalse(os.path.lexists, numbered)
    while entries := list(folder.iterdir()):
        for entry in entries:
            if _open_or_remove(entry):
                for inner in list(entry.iterdir()):
                    if _open_or_remove(inner):
                        inner.rename(next(unused_paths))
                entry.rmdir()


def _open_or_remove(path: Path) -> bool:
    """Remove a file, or make a folder accessible and return true."""
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return False
    path.chmod(0o700)
    return True
