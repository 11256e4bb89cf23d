package host

import "log/slog"

// LoggedLevel returns level, or if the log leaves that out, the lowest that it keeps.
func (n *Node) LoggedLevel(level slog.Level) slog.Level { return max(level, n.options.LogLevel) }
