"""Tables become checked lines and a taxonomy."""
