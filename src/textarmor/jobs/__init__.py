"""Output folders, journals, and the workers that share a job."""
