"""The questions that can be put to the sales, and the columns of their answers."""
