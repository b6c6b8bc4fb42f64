"""All that differs between kinds of label: their data, loss, goal, metrics and evidence."""
