"""One HTML file about a result: the answer first, then the means to explore it."""
