-- The errors of the incoming tool calls. Layout 1 has only the text, and layout 2 has it only if it was asked for.
select distinct error_hash::ubigint as error_hash, error_class, error_signature
from copies
where error_hash is not null or error_signature is not null
order by all
