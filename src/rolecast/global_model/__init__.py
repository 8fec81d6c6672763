"""The global sense and role models of van der Plas et al. (2014), trained on counts over a whole parallel corpus."""
