-- One row per machine's part of a team folder. It is empty without --team.
--
-- person: The name that it was shared under.
-- machine: The random id of the store that it came from.
-- shared_at: When it was last shared.
-- problem: Why it is left out; NULL if it was read.
select person, machine, shared_at, problem from raw.shares
