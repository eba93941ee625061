"""Messages generated from the contract by generate.py."""
