"""The commands that write to a project: `init`, versions and their evals, `import`, `accept` and `convert`."""
