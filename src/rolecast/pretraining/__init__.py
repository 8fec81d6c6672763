"""Rebuilding the pretrained ``propbank`` and ``framenet`` labellers from public data.

Run ``python -m rolecast.pretraining propbank DATA_DIRECTORY WORK_DIRECTORY``. ``recipes`` lists the stages.
"""
