"""Policy files to checked trees with source positions, and the language that they are written in."""
