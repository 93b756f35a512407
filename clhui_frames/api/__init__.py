"""What users call: typed keywords and docstrings over the layers below."""
