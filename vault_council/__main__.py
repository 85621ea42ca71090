from vault_council._cli.main import main

main()
