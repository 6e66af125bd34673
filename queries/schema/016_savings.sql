-- What the fix of a finding would save, beside what its cause cost.
alter table raw.findings add column saving_usd double;
alter table raw.findings add column saving_s double;

-- A replay under another threshold keeps the compactions that a person asked for.
alter table raw.session_events add column is_manual boolean;
