"""Users' files: reading tables as people save them, their labels and columns, and safe writing."""
