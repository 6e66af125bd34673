-- not in layout 1: null::varchar as disturbance
insert into raw.responses by name
select * exclude (project, weight, born_at, person) replace (unnamed(branch) as branch), project as path from incoming;

-- Layout 1 has 0 for a count that is unknown.
update raw.responses
set
    input_tokens = null, cache_read_tokens = null, cache_write_5m_tokens = null, cache_write_1h_tokens = null,
    output_tokens = nullif(output_tokens, 0)
where is_output_only and input_tokens = 0
    or greatest(input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens) = 0;
