"""A scene as a graph: laying it out, drawing, editing and saving it."""
