"""Measuring a model on this machine, as a client of its own server sees it.

    plan -> workload (pages) -> server (a process) -> client (timed replies) -> figures -> report

Nothing is imported here: the server starts through `tether`, and its memory is one of the figures.
"""
