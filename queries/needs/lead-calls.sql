-- A tool call by the lead of a project that has specialists.
select 'no hook log or transcript shows what the lead did in the window'
where not exists (from window_tool_calls where agent = 'lead');

select 'the project defines no specialists, so a lead that does the work is normal'
where not exists (from window_lead_calls)
