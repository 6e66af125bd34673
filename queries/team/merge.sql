-- Makes `merged`, one table of the new part, from the store's rows in `own` and the part's rows in `earlier`.
-- The header of the table's query may give three expressions about an earlier row. `is_replaced` is true if the
-- store holds all of its session, `is_needed` if other rows depend on it, and `stored_key` is the key that `forget`
-- knows it by. A fourth line, `thread`, names the column by which its rows need a thread.
create or replace temp view listed as
from earlier where is_needed or coalesce(project not in (from withdrawn_projects), true);

-- A project that was not named gains no row, but the rows that it has are brought up to date.
create or replace temp table merged as
select * exclude (is_named), true as is_own from own where is_named
union all
select * exclude (is_named), true from own semi join listed using (key) where not is_named;

create or replace temp table carried as
select * exclude (is_replaced, is_needed, stored_key), false as is_own
from listed
where (is_needed or stored_key not in (from raw.forgotten))
    and not (is_replaced and coalesce(project, '') in (select coalesce(project, '') from shared_paths where is_named))
    -- Of two copies of any other row, the one stays that a reader would count.
    and not exists (
        from merged
        where merged.key = listed.key
            and (
                listed.is_replaced
                or (coalesce(merged.weight, -1), coalesce(listed.born_at, 'infinity'))
                    >= (coalesce(listed.weight, -1), coalesce(merged.born_at, 'infinity'))
            )
    )
qualify row_number() over (partition by key order by weight desc nulls last, born_at) = 1;

delete from merged where key in (select key from carried);
insert into merged by name from carried;

-- The store may know a row by a withdrawn name that the part did not use yet.
delete from merged where project in (from withdrawn_projects) and key not in (select key from listed where is_needed);
