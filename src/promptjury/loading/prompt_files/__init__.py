"""Reads the files in which prompts are kept, in our own forms and in those of other tools."""
