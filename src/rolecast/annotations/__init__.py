"""Reviewers' decisions, stored separately from the automatic labels, and the rules learned from them."""
