"""Delivers notifications to the desktop and to an Apprise URL. The daemon runs it as a program."""

import html
import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from vault_council._errors import CouncilError
from vault_council._reporting.rules.digest_schedule import DigestSchedule
from vault_council._state.home import Store, council_home
from vault_kit import clock

if TYPE_CHECKING:
    from apprise import Apprise

_TITLE = "vault-council"
_PAUSES = (0, 10, 60)  # before each try
_DESKTOP_SECONDS = 10
_APPLESCRIPT = (
    "on run argv",
    f'display notification (item 1 of argv) with title "{_TITLE}"',
    "end run",
)


class Channels(BaseModel):
    """Where this machine sends notifications, and whether it sends a daily digest."""

    desktop: bool = False
    url: str = ""  # a secret: it appears in no note, log or message
    digest: DigestSchedule | None = None

    @property
    def any(self) -> bool:
        return self.desktop or bool(self.url)


def channels() -> Channels:
    return Store(_folder(), Channels).get("channels") or Channels()


def set_channels(wanted: Channels) -> None:
    """Checks and stores the channels, and forgets the last failure."""
    if wanted.url:
        _apprise(wanted.url)
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    Store(_folder(), Channels).put("channels", wanted)
    _failure_file().unlink(missing_ok=True)


def last_failure() -> str | None:
    """Returns why the last notification could not be delivered, if it could not."""
    return _failure_file().read_text("utf-8") if _failure_file().exists() else None


def deliver(messages: list[tuple[str, str]], pauses: tuple[float, ...] = (0,)) -> None:
    """Sends each text and link to every channel, with one try after each pause.

    If the last try fails too, it raises, and keeps the reason for `council doctor`.
    """
    wanted, failure = channels(), None
    senders = [send for send, on in ((_to_desktop, wanted.desktop), (_to_url, wanted.url)) if on]
    unsent = [(send, text, link) for text, link in messages for send in senders]
    for pause in pauses:
        clock.sleep(pause)
        for send, text, link in list(unsent):
            try:
                send(text, link)
                unsent.remove((send, text, link))
            except CouncilError as error:
                failure = error
        if not unsent:
            _failure_file().unlink(missing_ok=True)
            return
        _failure_file().write_text(str(failure), "utf-8")
    raise CouncilError(str(failure))


def _to_desktop(text: str, link: str) -> None:
    if sys.platform == "darwin":
        script = [part for line in _APPLESCRIPT for part in ("-e", line)]
        command = ["osascript", *script, "--", f"{text}\n{link}"]
    else:  # the body is markup
        command = ["notify-send", "--", _TITLE, html.escape(f"{text}\n{link}", quote=False)]
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=_DESKTOP_SECONDS)
    except (OSError, subprocess.SubprocessError):
        raise CouncilError(
            f"{command[0]} could not show a notification. Check that it is installed and works."
        ) from None


def _to_url(text: str, link: str) -> None:
    if not _apprise(channels().url).notify(f"{text}\n{link}", _TITLE, body_format="text"):
        raise CouncilError(
            "The notification service did not take the message. Check the network and the URL."
        )


def _apprise(url: str) -> "Apprise":
    """Returns an Apprise client for the URL. Raises if Apprise is missing or rejects it."""
    try:
        from apprise import Apprise
    except ImportError:
        # uv removes the extras that an install does not name.
        extras = "notify,remote" if find_spec("temporalio") else "notify"
        fix = f"In your clone, run `uv tool install '.[{extras}]'`."
        raise CouncilError(f"A URL needs the extra `notify`. {fix}") from None
    service = Apprise()
    if not service.add(url):
        raise CouncilError("That is not an Apprise URL. Give one such as ntfys://HOST/TOPIC.")
    return service


def _folder() -> Path:
    return council_home() / "notify"


def _failure_file() -> Path:
    return _folder() / "failure.txt"


if __name__ == "__main__":
    deliver(json.loads(sys.argv[1]), _PAUSES)
