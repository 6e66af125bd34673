-- Each read of a thread's lines knows a part of it.
select
    key,
    any_value(source) as source,
    any_value(session_id) as session_id,
    any_value(child_id) as child_id,
    max(parent_key) as parent_key,
    max(kind) as kind,
    max(agent) as agent,
    arg_min(path, started_at) as path,
    min(started_at) as started_at,
    max(last_at) as last_at,
    bool_or(headless) as headless,
    arg_min(prompt_hash, started_at) as prompt_hash,
    max(repository) as repository,
    max(default_agent) as default_agent,
    bool_or(trusts_last_word) as trusts_last_word,
    bool_or(is_secondhand) as is_secondhand,
    max(launch_key) as launch_key,
    arg_max(source_id, last_at) as source_id
from rivals
group by key
