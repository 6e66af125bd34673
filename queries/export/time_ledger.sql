-- A second belongs to the window in which it passed.
from window_time_ledger
