"""Random streams and compiled kernels, on plain arrays.

Import the submodule you need where you use it: all but `streams`, `threads` and `sampler` load Numba,
which takes longer than many commands do.
"""
