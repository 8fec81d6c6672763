"""The public functions, one for each command. Import them from ``rolecast``."""
