-- Puts back those rows of an older parser that the files no longer hold: what lies outside the time that a thread now
-- covers, and the paid calls that a rewind has removed, with their tools and prompts. Any other was misread.
create or replace temp macro is_uncovered(thread, moment) as
    not exists (from raw.threads as covering where covering.key = thread and moment between covering.started_at and covering.last_at);

-- The corrected parser may know a call by another key. Its moment and counts stay, also in a copy from a file that is gone.
create or replace temp table read_again as
select key, (ts, input_tokens, output_tokens, cache_read_tokens) as call
from raw.responses
where source_id in (from reparsed_sources) and output_tokens is not null and is_restated is not true;

delete from raw.responses
where key not in (select key from read_again)
    and (ts, input_tokens, output_tokens, cache_read_tokens) in (select call from read_again)
    and source_id in (
        select source_id from raw.sources where format in (select format from raw.sources where source_id in (from reparsed_sources))
    );

create or replace temp table removed_calls as
from former_responses as former
anti join raw.responses using (key)
anti join read_again on read_again.call = (ts, input_tokens, output_tokens, cache_read_tokens)
where coalesce(input_tokens, output_tokens) is not null or is_uncovered(former.thread_key, former.ts);

create or replace temp table removed_tools as
from former_tool_uses as former
anti join raw.tool_uses using (key)
where response_key in (select key from removed_calls) or is_uncovered(former.thread_key, former.ts);

create or replace temp table removed_events as
from former_session_events as former
anti join raw.session_events using (key)
where (thread_key, turn) in (select thread_key, turn from removed_calls) or is_uncovered(former.thread_key, former.ts);

insert into raw.tool_results
from former_tool_results
anti join raw.tool_results using (key)
where key not in (select key from raw.tool_uses where source_id in (from reparsed_sources));

insert into raw.responses from removed_calls;
insert into raw.tool_uses from removed_tools;
insert into raw.session_events from removed_events;

-- A thread stays only if some row belongs to it.
delete from former_threads
where key not in (select thread_key from raw.responses union select thread_key from raw.tool_uses union select thread_key from raw.session_events);

-- Another file, which may be gone, can have told of the same thread.
update raw.threads
set
    started_at = least(threads.started_at, former.started_at),
    last_at = greatest(threads.last_at, former.last_at),
    path = coalesce(threads.path, former.path),
    repository = coalesce(threads.repository, former.repository),
    agent = coalesce(threads.agent, former.agent),
    launch_key = coalesce(threads.launch_key, former.launch_key)
from former_threads as former
where former.key = threads.key;

insert into raw.threads from former_threads anti join raw.threads using (key);
