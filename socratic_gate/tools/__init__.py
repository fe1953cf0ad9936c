"""Features that no gate needs. Each is one folder or one module, with its logic, its command and its renderer."""
