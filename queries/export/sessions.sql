-- A session belongs to every window that it was active in.
from window_sessions
