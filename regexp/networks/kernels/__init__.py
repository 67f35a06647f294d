"""Compiled code for the CPU.

A kernel is written in ordinary Python, on stand-ins for numbers. Running that Python once writes
LLVM's assembly, which takes some hundredths of a second to compile. So each kernel is made for its
network's own shape and for this processor, and nothing is kept on disk.
"""
