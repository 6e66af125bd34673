-- A dollar belongs to the window in which it was paid.
from window_ledger
