"""Finding the faces of a tablet in a photograph."""
