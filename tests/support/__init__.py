"""What several tests need: small checkpoints, scripted models, oracles, sample files and servers."""
