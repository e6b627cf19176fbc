"""What the measurements mean: verdicts, the headline, findings and gates."""
