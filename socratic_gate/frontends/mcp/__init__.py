"""The MCP server. Only `server`, `tools` and `changes` need the SDK."""
