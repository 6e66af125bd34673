-- Gives each error of the new part its hash and class. Text that layout 1 held has neither yet.
update part_tool_calls
set error_signature = null
where not getvariable('with_errors') and error_hash is not null;

update part_tool_calls
set error_hash = named.hash, error_class = named.class, error_signature = if(getvariable('with_errors') and is_own, named.text, null)
from named_errors as named
where error_hash is null and error_signature = named.stored;
