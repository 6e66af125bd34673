-- One rule's earlier findings that this run did not find again. Its `resolved_when` lines follow as the condition.
select project, fingerprint
from (
    select * exclude (evidence_text), evidence_text::json as evidence
    from (
        select unnest(
            from_json(getvariable('earlier_findings'), '[{
                "severity": "varchar", "project": "varchar", "subject": "varchar", "fingerprint": "varchar",
                "at_stake_usd": "double", "at_stake_s": "double", "evidence_text": "varchar",
                "since": "timestamptz", "until": "timestamptz"
            }]'),
            recursive := true
        )
    )
) as earlier
