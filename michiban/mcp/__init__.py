"""The engine as MCP tools. Only `server`, `stdio` and `exchange` import the SDK, which is slow."""
