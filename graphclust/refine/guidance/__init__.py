"""Making a cut agree with known labels and with must-link and cannot-link pairs."""
