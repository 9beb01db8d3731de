"""Turns kernel functions into machine code, and keeps that on disk.

Numba runs only in a child process (``build``), which returns a self-contained object file.
``loading`` caches that, loads it with llvmlite, and calls it through ctypes, which frees the GIL.
"""
