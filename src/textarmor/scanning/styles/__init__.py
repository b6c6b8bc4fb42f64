"""Style and syntax backdoors: a manner of writing that brings a label, whatever the content."""
