"""The MCP server, through which Claude Code or Codex acts as the chair."""
