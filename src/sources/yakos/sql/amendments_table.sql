-- What stored events learn from partners that were read later.
create or replace temp table amendments (
    key ubigint,
    path varchar,
    model varchar,
    started_at timestamptz,
    partner_key ubigint
)
