"""Runs `council watch` for launchd, and records which folders the process may not read.

Installed agents name this module, so it must keep its name and its one argument, the vault.
"""

import sys
from pathlib import Path

from vault_council._cli.main import main
from vault_council._install.service import folder_access
from vault_council._state.home import VaultHome

if __name__ == "__main__":
    vault = sys.argv[1]
    folder_access.keep_checking(VaultHome(Path(vault)))
    sys.argv[1:] = ["watch", "--vault", vault]
    main()
