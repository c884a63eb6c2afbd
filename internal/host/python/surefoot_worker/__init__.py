"""Runs Python worlds for the trainer, which embeds this package and sends it to each worker.

It needs only NumPy, of any age, and Python 3.7 or later.
"""
