-- The files of the source $1 that a parser other than version $2 has read, including those that are gone.
select source_id, file_hash, size_bytes, read_bytes, head_hash, tail_hash
from raw.sources
where format = $1 and parser_version <> $2
