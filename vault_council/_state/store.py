"""Keeps records as JSON files: durably in a `Store`, or disposably in a `Cache`.

The store is a folder with one file for each record, and not an SQLite database, because:

- No change spans two records, so there is no use for a transaction. One rename is atomic under
  any kill, and leaves no journal to recover.
- Reading takes no lock and writes nothing. A command thus never waits for the daemon, and works
  on a full disk. Removing a record needs no free space either.
- Nothing is held open. A daemon with an open database would go on writing to it after its folder
  was deleted.
- Damage costs one record, and the error names a file that a person can read or delete.
- The simulation can stop the daemon at each rename and `fsync`. It cannot see inside SQLite.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from vault_council._errors import CouncilError
from vault_council._state.atomic_write import write_atomically

Model = TypeVar("Model", bound=BaseModel)
# Yields a folder's current path, and keeps it from being moved until the block ends.
FolderFinder = Callable[[], AbstractContextManager[Path]]


class Store(Generic[Model]):
    """A folder of JSON records of one type. Each is found by its name and replaced atomically."""

    def __init__(self, folder: Path | FolderFinder, model: type[Model]) -> None:
        self._folder: FolderFinder = folder if callable(folder) else lambda: nullcontext(folder)
        self._model = model

    def get(self, name: str) -> Model | None:
        """Returns the record, or None if there is none. Raises if it cannot be understood."""
        with self._folder() as folder:
            file = folder / f"{name}.json"
            try:
                # A field that was ignored would be gone after the next `put`.
                return self._model.model_validate_json(file.read_bytes(), extra="forbid")
            except FileNotFoundError:
                return None
            except ValidationError:
                raise CouncilError(
                    f"{file} is damaged, or from a newer version. Upgrade, or delete that file."
                ) from None

    def has(self, name: str) -> bool:
        """Returns whether the record exists, without reading it."""
        return self.modified_ns(name) is not None

    def modified_ns(self, name: str) -> int | None:
        """Returns when the record was last written, or None if there is none."""
        with suppress(FileNotFoundError, NotADirectoryError), self._folder() as folder:
            return (folder / f"{name}.json").stat().st_mtime_ns
        return None

    def last_change_ns(self) -> int | None:
        """Returns when any record was last written or removed, or None if none ever was."""
        with suppress(FileNotFoundError, NotADirectoryError), self._folder() as folder:
            return folder.stat().st_mtime_ns
        return None

    def names(self) -> list[str]:
        with self._folder() as folder:
            return [file.stem for file in folder.glob("*.json")]

    def all(self) -> dict[str, Model]:
        records = ((name, self.get(name)) for name in self.names())
        return {name: record for name, record in records if record}

    def put(self, name: str, record: Model) -> None:
        data = record.model_dump_json(indent=1).encode()
        with self._folder() as folder:
            folder.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / f"{name}.json", data, fsync=True)

    def remove(self, name: str) -> None:
        with self._folder() as folder:
            (folder / f"{name}.json").unlink(missing_ok=True)


class Cache(Store[Model]):
    """A store of records that can be worked out again, and so may be deleted at any moment."""

    def get(self, name: str) -> Model | None:
        """Returns the record, or None if it is missing, damaged or from another version."""
        with suppress(CouncilError):
            return super().get(name)
        return None

    def put(self, name: str, record: Model) -> None:
        with suppress(FileNotFoundError, FileExistsError):  # the folder was deleted meanwhile
            super().put(name, record)
