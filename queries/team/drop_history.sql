-- The findings of earlier runs may quote what has left the team folder.
delete from raw.findings;
delete from raw.checks;
delete from raw.runs;
