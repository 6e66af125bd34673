-- One row per lever that `retrolog tune` weighs, for the scope and window of the command that reads it. It is worked out when a query names it, so it is empty in DuckDB's own client.
--
-- project: The project in scope; NULL for all.
-- source: The client.
-- lever: The setting and its value, such as compact-at=200000.
-- name: The lever without its value or agent, such as compact-at.
-- status: plan, trade (the work may get worse), rejected (it would not help, or cannot be set) or set (it is in force already).
-- basis: exact, modelled or trade.
-- saving_usd: What it adds to the levers before it, at API rates. It is NULL unless the status is plan or trade.
-- alone_usd: What it saves by itself.
-- low_usd: The low end of saving_usd.
-- high_usd: The high end of saving_usd.
-- saving_s: The time that it saves; below 0 if it adds time.
-- assumes: What the figure rests on.
-- gives_up: What the change costs besides money.
-- files: The files that its edit changes, from the project's folder.
-- fix: The change, its saving and what it gives up, in sentences.
-- reason: Why a lever that is rejected or set is not proposed.
select getvariable('scope')::varchar as project, unnest(saving)
from unnest(from_json(
    coalesce(getvariable('view.savings'), '[]'),
    '[{"source": "varchar", "lever": "varchar", "name": "varchar", "status": "varchar", "basis": "varchar",
       "saving_usd": "double", "alone_usd": "double", "low_usd": "double", "high_usd": "double", "saving_s": "double",
       "assumes": "varchar", "gives_up": "varchar", "files": ["varchar"], "fix": "varchar", "reason": "varchar"}]'
)) as rows(saving)
