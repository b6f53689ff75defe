"""Who may come in: API tokens, console accounts, and the secrets that instances share."""
