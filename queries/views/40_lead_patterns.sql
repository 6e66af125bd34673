-- One row per line of ~/.yakos-state/audit-patterns.txt: commands that a lead should leave to specialists.
--
-- pattern: A regular expression that is searched for in a command.
select pattern from inspected.lead_patterns
