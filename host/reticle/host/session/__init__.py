"""The shell that owns sockets and timers: it feeds the timelines, and obeys the engine's trials."""
