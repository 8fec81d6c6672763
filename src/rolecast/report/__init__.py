"""The summary of a run: statistics, lexicon, divergences and the HTML report."""
