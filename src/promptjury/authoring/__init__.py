"""What writes to a project: scaffolds, versions, evals and imports."""
