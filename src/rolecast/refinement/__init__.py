"""Refinement of projected labels with statistics and a labeller that are trained on the whole corpus.

    which I see[see.01] as important
    qui me paraît[seem.01] important

No link can project that label onto *paraît*, since the English has no *seem*. Other pairs do, so corpus counts can.
"""
