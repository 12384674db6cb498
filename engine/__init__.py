"""Random streams and compiled kernels, on plain arrays.

Import the submodule you need where you use it: those with kernels load Numba, which takes longer
than many commands do.
"""
