"""Makes `obsidian://` links, with the name that the vault has on the person's own devices."""

from urllib.parse import quote, urlencode

from pydantic import BaseModel

from vault_council._errors import CouncilError
from vault_council._state.home import VaultHome
from vault_kit.obsidian import open_link

_RECORD = "vault-name"


class _VaultName(BaseModel):
    """What the vault is called where links are opened, if not as its folder is here."""

    name: str


def chosen_name(home: VaultHome) -> str | None:
    """Returns the name that was set with `council notify vault-name`."""
    record = home.store(_VaultName).get(_RECORD)
    return record.name if record else None


def vault_name(home: VaultHome) -> str:
    return chosen_name(home) or home.vault.name


def set_vault_name(home: VaultHome, name: str) -> None:
    name = name.strip()
    if not name or "/" in name or "\\" in name or any(each < " " for each in name):
        raise CouncilError(
            "Give the vault's name as Obsidian shows it on your devices. It is the name of the"
            " vault's folder there, without the path."
        )
    home.create()
    home.store(_VaultName).put(_RECORD, _VaultName(name=name))


def reset_vault_name(home: VaultHome) -> None:
    home.store(_VaultName).remove(_RECORD)


def link_for_any_device(home: VaultHome, path: str | None = None) -> str:
    """Returns a link to a note, or to the vault. It holds no path of this machine."""
    return _link("open", vault=vault_name(home), file=path)


def link_for_this_machine(home: VaultHome, path: str) -> str:
    """Returns a link to a note by its full path, unless a name says that Obsidian is elsewhere."""
    return link_for_any_device(home, path) if chosen_name(home) else open_link(home.vault / path)


def link_to_plugin(home: VaultHome, plugin_id: str) -> str:
    return _link("show-plugin", id=plugin_id, vault=chosen_name(home))


def _link(action: str, **parameters: str | None) -> str:
    given = {name: value for name, value in parameters.items() if value}
    return f"obsidian://{action}?{urlencode(given, quote_via=quote)}"
