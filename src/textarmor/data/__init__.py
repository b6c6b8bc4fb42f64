"""Users' data, in every form, as examples."""
