"""The MCP server, through which Claude Code or Codex chairs."""
