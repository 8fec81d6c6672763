"""Word aligners: statistical, encoder-based, and a hybrid of the two."""
