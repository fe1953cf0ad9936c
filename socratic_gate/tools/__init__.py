"""Features that no gate needs. Each is one folder, with its logic, its command and its renderer."""
