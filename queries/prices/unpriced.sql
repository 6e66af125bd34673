-- The models in the window's transcripts that have no card, among those whose name holds $1.
select
    coalesce(model, '(unnamed)') as model,
    speed,
    count(*) as calls,
    coalesce(sum(list_sum([input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens])), 0) as tokens
from raw.priced_responses
left join raw.paths using (path)
where read_rate is null
    and in_scope(project)
    and in_window(ts)
    and contains(lower(coalesce(model, '')), lower($1))
group by all
order by tokens desc, model, speed
