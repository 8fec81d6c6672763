"""Recording the edits in an exported corpus as review decisions."""
