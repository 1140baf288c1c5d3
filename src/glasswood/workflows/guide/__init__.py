"""Which methods suit a table and an aim."""
