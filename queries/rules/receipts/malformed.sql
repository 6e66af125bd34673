-- title: Receipt is malformed
-- severity: info
-- needs: receipts
-- fix: Repair or delete the line. A receipt is one JSON object with skill, timestamp, sprint, version and flags.
-- private: none
-- section: bad receipts
-- setting: receipt_lead_h = 24 # how many hours ahead of the clock a receipt may be, to allow for time zones
--
-- Phase 8b. A model types each receipt, so lines come out cut short, with the template's placeholders, or
-- with an invented time. A line that is no receipt at all is skipped, and may hide a skill's last run.
-- False positives: receipts written after the moment that --now names.
with judged as (
    select
        *,
        concat_ws(
            ', ',
            case
                when timestamp_text is null then 'no timestamp'
                when ts is null then 'a timestamp that is no time'
                when epoch(ts) - epoch(getvariable('now')) > 3600 * getvariable('receipt_lead_h')
                    then 'a timestamp in the future'
            end,
            case when coalesce(trim(sprint), '') = '' then 'no sprint' end,
            case when coalesce(trim(version), '') = '' then 'no version' end,
            case when not starts_with(flags, '[') then 'flags that are not a list' end
        ) as flaws
    from inspected.receipt_lines
    join inspected.receipt_files using (project)
    where project in (from inspected_projects)
)
select
    project,
    coalesce(skill, '(unknown)') as subject,
    case
        when fault is not null then format('line {} was skipped: {}', line, redactable('error', fault))
        else format('the receipt of {} on line {} has {}', skill, line, flaws)
    end as message,
    file,
    line
from judged
where fault is not null
    or flaws != ''
order by project, position
