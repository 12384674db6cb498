"""The package's version, and the signature by which its output folders are known."""

__version__ = "0.1.0"

CREATOR = f"pottsbench {__version__}"
