"""Trains an MTP head on a model's own transcripts. Only `transcripts` and `plan` can be imported without torch."""
