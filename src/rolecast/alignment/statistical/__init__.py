"""The statistical aligner: IBM Model 1, then an HMM, with both directions trained by agreement (Liang et al. 2006).

A link's expected count is the product of its two directional posteriors, so both directions share one count table.
"""
