"""The cards, prompt, importer and options that the tasks whose answers are spans share."""
