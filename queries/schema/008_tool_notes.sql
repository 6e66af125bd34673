-- True for what may be a fault only where the audit runs, such as a variable that is unset in its shell.
alter table inspected.tool_faults add column is_note boolean;
