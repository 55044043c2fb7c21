"""Measuring a model on this machine, as a client of its own server sees it.

plan -> workload (pages) -> server (a process) -> client (timed replies) -> figures -> report

On the bundled pages it goes on: -> verdict -> bug_report
"""
