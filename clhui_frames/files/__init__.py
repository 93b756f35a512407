"""Tables, results and reports on disk."""
