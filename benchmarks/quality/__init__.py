"""The quality of `cluster` on labelled sets, and the fitting of its rules."""
