"""Adding, updating and removing shared packs. Only the `pack` command imports this, and no gate."""
