"""Sentence alignment: which sentences of a document translate which sentences of another.

    It rained. We stayed in.    [0, 1]:[0]    Comme il pleuvait, nous sommes restés.
                                    []:[1]    (Photo : le refuge)
    Then we left.                  [2]:[2]    Puis nous sommes partis.

Each sentence is encoded once (``vectors``). Its mean vector locates it in the other document (``band``). Within that
band, token similarities score every candidate link (``features``), and a semi-Markov conditional random field selects
the links (``lattice``). ``aligner`` runs these steps.
"""
