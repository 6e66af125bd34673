-- Every receipt, with its sprint as a number.
--
-- sprint_number: The n of a sprint that opens with S<n> or Sprint <n>; NULL for any other.
select *, try_cast(regexp_extract(sprint, '(?i)^\s*(?:s|sprint\s+)(\d{1,9})\b', 1) as bigint) as sprint_number
from receipts
