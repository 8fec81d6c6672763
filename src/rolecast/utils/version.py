"""The package version, for lower layers. They must not import the root package, which imports higher layers."""

__version__ = "0.1.0"
