"""Keeps blobs in $COUNCIL_STORE, a shared folder or an S3 bucket, named by their checksums."""

import gzip
import hashlib
import os
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from vault_council._errors import CouncilError
from vault_council._remote.messages import Blob, RemoteResult

BASES = "bases"
_CHUNK_BYTES = 2**20
_OUTCOME = "outcome.json"
_S3_OPTIONS = {"connect_timeout": 5, "retries": {"max_attempts": 1}}


class Damaged(CouncilError):
    """The data is corrupt or unsafe, so fetching it again would not help."""


class Missing(CouncilError):
    """A file is not in the store. It may still appear, because a shared folder can lag."""


def job_prefix(job_id: str) -> str:
    """Returns the prefix of one job's files in the store. They are deleted when the job ends."""
    return f"jobs/{job_id}"


def store_folder() -> Path | None:
    """Returns the store's path, or None if the store is unset or is not a folder."""
    place = os.environ.get("COUNCIL_STORE", "").removeprefix("file://")
    return Path(place).expanduser() if place and "://" not in place else None


class BlobStore:
    """A connection to the store. Its methods raise CouncilError if the store cannot be used."""

    def __init__(self) -> None:
        import fsspec

        self._is_folder = bool(store_folder())
        url = str(store_folder() or os.environ["COUNCIL_STORE"])
        options = {} if self._is_folder else {"config_kwargs": _S3_OPTIONS}
        with _translating_errors():
            self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False, **options)

    def put(self, prefix: str, file: IO[bytes]) -> Blob:
        """Uploads the file, unless it is already under this prefix, and returns its Blob."""
        file.seek(0)
        sha256 = hashlib.sha256()
        while chunk := file.read(_CHUNK_BYTES):
            sha256.update(chunk)
        blob = Blob(sha256=sha256.hexdigest(), size=file.tell())
        path = self._path(prefix, blob)
        with _translating_errors():
            if not self._files.exists(path):
                file.seek(0)
                with self._creating(path) as raw, gzip.open(raw, "wb", 1) as packed:
                    shutil.copyfileobj(file, packed, _CHUNK_BYTES)
        return blob

    @contextmanager
    def fetched(self, prefix: str, blob: Blob) -> Iterator[IO[bytes]]:
        """Yields a temporary copy of the blob, after checking its size and checksum.

        Decompression stops once the declared size is passed. Raises Missing or Damaged.
        """
        path, sha256 = self._path(prefix, blob), hashlib.sha256()
        with tempfile.TemporaryFile() as copy:
            with (
                _translating_errors(),
                suppress(gzip.BadGzipFile, EOFError, zlib.error),
                self._reading(path) as raw,
                gzip.open(raw) as packed,
            ):
                while copy.tell() <= blob.size and (chunk := packed.read(_CHUNK_BYTES)):
                    sha256.update(chunk)
                    copy.write(chunk)
            if (sha256.hexdigest(), copy.tell()) != (blob.sha256, blob.size):
                with _translating_errors(), suppress(FileNotFoundError):
                    self._files.rm_file(path)  # or a damaged base would never be uploaded again
                raise Damaged(f"{prefix}/{blob.sha256[:12]} in the store fails its checksum")
            copy.seek(0)
            yield copy

    def save_result(self, prefix: str, outcome: RemoteResult) -> None:
        """Saves a job's result, in case the server is down when it ends, or forgets it later."""
        with _translating_errors(), self._creating(f"{self._root}/{prefix}/{_OUTCOME}") as file:
            file.write(outcome.model_dump_json().encode())

    def saved_result(self, prefix: str) -> RemoteResult | None:
        """Returns the job's saved result, if there is a readable one."""
        path = f"{self._root}/{prefix}/{_OUTCOME}"
        with _translating_errors(), suppress(Missing, ValueError), self._reading(path) as file:
            return RemoteResult.model_validate_json(file.read(_CHUNK_BYTES))
        return None

    def clear(self, prefix: str) -> None:
        """Deletes everything under the prefix."""
        with _translating_errors(), suppress(FileNotFoundError):
            self._files.rm(f"{self._root}/{prefix}", recursive=True)

    def check(self) -> None:
        """Raises CouncilError unless a file can be written to the store and deleted again."""
        prefix = job_prefix(uuid.uuid4().hex)
        with tempfile.TemporaryFile() as empty:
            self.put(prefix, empty)
        self.clear(prefix)

    def _path(self, prefix: str, blob: Blob) -> str:
        return f"{self._root}/{prefix}/{blob.sha256}.gz"

    def _reading(self, path: str) -> IO[bytes]:
        try:
            file: IO[bytes] = self._files.open(path, "rb")
        except FileNotFoundError:
            raise Missing(f"{path} is not in the store") from None
        return file

    @contextmanager
    def _creating(self, path: str) -> Iterator[IO[bytes]]:
        """Yields a file to write, which appears at `path` only once it is complete."""
        with tempfile.TemporaryDirectory() as folder:
            staged = Path(f"{path}.{uuid.uuid4().hex}" if self._is_folder else f"{folder}/blob")
            staged.parent.mkdir(parents=True, exist_ok=True)
            try:
                with staged.open("wb") as file:
                    yield file
                (os.replace if self._is_folder else self._files.put_file)(str(staged), path)
            finally:
                staged.unlink(missing_ok=True)


@contextmanager
def _translating_errors() -> Iterator[None]:
    """Turns any error from the store into a CouncilError."""
    try:
        yield
    except CouncilError:
        raise
    except Exception as error:  # each of fsspec's back ends has errors of its own
        raise CouncilError(f"$COUNCIL_STORE cannot be used ({error})") from error
