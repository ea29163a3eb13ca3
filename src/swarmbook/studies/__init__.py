"""Code that serves one or two chapters, and is too long to stand in them."""
