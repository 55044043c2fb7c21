"""`page.read_page` and its steps: asking the model, checking its reply, and repairing it."""
