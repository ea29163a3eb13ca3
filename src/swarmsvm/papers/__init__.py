"""Each paper's system, stated once, with the choices that its text leaves open."""
