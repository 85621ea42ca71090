"""Starts the `council` command, and turns expected errors into messages."""

import atexit
import gc
import io
import os
import sys

from vault_council import __version__
from vault_council._errors import CouncilError
from vault_kit.inert import printable

_YOUNG_OBJECTS = 100_000  # with Python's 700, collecting takes a third of a large vault's `status`
_INTERRUPTED = 130


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        print(f"council {__version__}")
        return
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # nothing is worth collecting by then
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a locale that is not UTF-8
    try:
        _run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:  # as in `council status | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
        sys.exit(1)
    except CouncilError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        sys.exit(printable(f"{error}. Check that it exists, and that you may write there."))
    except ValueError as error:
        from vault_kit.properties import NoteError

        if not isinstance(error, NoteError):
            raise
        sys.exit(printable(f"The note was left as it is: {error}."))


def _run(arguments: list[str]) -> None:
    if arguments[:1] in (["status"], ["new"]):
        from vault_council._cli.status_and_new import run_if_plain

        if run_if_plain(arguments[0], arguments[1:]):
            return
    from vault_council._cli.app import app_for

    app_for(arguments)(prog_name="council")
