"""What a game must provide, and the tools that load and check one."""
