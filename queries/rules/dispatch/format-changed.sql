-- title: A client's logs are no longer understood
-- severity: warn
-- needs: sources, transcripts
-- fix: Treat this version's figures as incomplete, and update retrolog, which then reads the logs again. Copy them somewhere safe if the client deletes old ones.
-- private: none
-- setting: format_min_records = 10 # Lines, calls or responses that must be affected.
-- setting: format_min_share = 0.15 # The share of a version's lines, tool calls or responses that must be affected.
--
-- Clients change their log format without notice, and the figures then go wrong in silence. The signs are
-- lines of an unknown type, tool calls without a result, responses without token counts, and one unknown
-- tool that makes most of the calls. A client serves all projects, so the scope does not narrow this rule.
-- False positives: a new type of line that holds nothing of use; many sessions that were killed during a call.
with files as (
    select
        format as source,
        client_version,
        sum(lines) as lines,
        sum(passed_over) as passed_over,
        sum(without_usage) as without_usage,
        arg_max(file, (passed_over + without_usage, file)) as file
    from sources
    -- A file of which no line was understood has no time of its own.
    where without_usage is not null and in_source(format)
        and coalesce(last_at, if(client_version is null, null, read_at)) >= getvariable('since')
        and coalesce(last_at < getvariable('until'), true)
    group by all
),
responses as (
    select source, client_version, count(*) as responses
    from model_calls
    where in_window(ts) and in_source(source) and coalesce(input_tokens, output_tokens) is not null
    group by all
),
by_tool as (
    select
        source,
        client_version,
        -- These are known, and a session that coordinates others may do little else.
        if(kind = 'other' and not regexp_matches(tool, '(?i)output|message|ask|question|user_input|agent|sleep'), tool, null) as unknown_tool,
        count(*) as calls,
        count(*) filter (outcome = 'unfinished') as unanswered,
        max(file) as file
    from tool_calls
    where in_window(ts) and in_source(source) and kind is not null and outcome is not null
    group by all
),
tools as (
    select
        source,
        client_version,
        sum(calls) as tool_calls,
        sum(unanswered) as without_result,
        arg_max(unknown_tool, (calls, unknown_tool)) as unknown_tool,
        max(calls) filter (unknown_tool is not null) as unknown_calls,
        arg_max(file, (unanswered + if(unknown_tool is null, 0, calls), file)) as file
    from by_tool
    group by all
),
versions as (
    select source, client_version, unnest(max(of_files)), max(responses) as responses, unnest(max(of_tools))
    from (
        select source, client_version, struct_pack(lines, passed_over, without_usage, log := file) as of_files from files
        union all by name
        from responses
        union all by name
        select source, client_version, struct_pack(tool_calls, without_result, unknown_tool, unknown_calls, file) as of_tools from tools
    )
    group by source, client_version
),
judged as (
    select
        *,
        getvariable('format_min_records') as least_count,
        getvariable('format_min_share') as least_share,
        without_usage + coalesce(responses, 0) as all_responses,
        passed_over >= greatest(least_count, least_share * lines) as skips_lines,
        without_usage >= greatest(least_count, least_share * all_responses) as lacks_usage,
        list_filter([
            if(skips_lines, format('{:,} of {} are of an unknown type', passed_over::bigint, counted(lines, 'line')), null),
            if(lacks_usage, format('{:,} of {} have no token counts', without_usage::bigint, counted(all_responses, 'response')), null),
            if(
                without_result >= greatest(least_count, least_share * tool_calls),
                format('{:,} of {} have no result', without_result::bigint, counted(tool_calls, 'tool call')),
                null
            ),
            if(
                unknown_calls >= least_count and unknown_calls > tool_calls / 2,
                format('{:,} of {} go to the unknown tool {}', unknown_calls, counted(tool_calls, 'tool call'), unknown_tool),
                null
            )
        ], lambda sign: sign is not null) as signs
    from versions
)
select
    concat_ws(' ', source, client_version) as subject,
    format(
        'The logs of {} {} may have a new format: {}',
        client_name(source),
        coalesce(client_version, '(no version logged)'), array_to_string(signs, '; ')
    ) as message,
    if(skips_lines or lacks_usage, log, file) as file,
    source,
    client_version,
    passed_over::bigint as passed_over,
    without_usage::bigint as without_usage,
    without_result::bigint as without_result
from judged
where signs <> []
order by subject
