"""Fields and tick boxes."""
