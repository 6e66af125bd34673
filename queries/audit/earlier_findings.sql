-- One rule's earlier findings that this run did not find again. Its `resolved_when` lines follow as the condition.
select project, subject
from (
    select unnest(
        from_json(getvariable('earlier_findings'), '[{"severity": "varchar", "project": "varchar", "subject": "varchar"}]'),
        recursive := true
    )
) as earlier
