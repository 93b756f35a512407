"""Any frame becomes checked lines and a taxonomy."""
