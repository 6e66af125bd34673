-- title: Codex does not read an instruction file to its end
-- severity: warn
-- needs: codex_instructions
-- fix: Shorten the files, or raise project_doc_max_bytes in Codex's config.
-- private: subject as path
--
-- Codex joins one AGENTS.md from each folder between the top of the repository and the folder that a session
-- starts in, and stops without a word after 32,768 bytes. The deepest file, which is the most specific, loses
-- first. Your own file in `~/.codex` does not count. `project_doc_max_bytes` is read from your config and from
-- the project's `.codex/config.toml`.
-- False positives: a project in which nobody runs Codex, or starts it in that subfolder, and a limit that is raised
-- in a profile, by a flag or on other machines only.
select
    project,
    instruction_file as subject,
    format(
        'A Codex session in {} {} {}: its instruction files have {:,} bytes, and Codex stops at {:,}',
        if(folder = '', 'the project''s top folder', redactable('file', folder || '/')),
        if(lost_bytes = bytes, format('loses all {:,} bytes of', bytes), format('loses the last {:,} bytes, from line {}, of', lost_bytes, line)),
        redactable('file', subject), chain_bytes, limit_bytes
    ) as message,
    format(
        'Take {:,} bytes out of this file or those in the folders above it, or set project_doc_max_bytes = {} in the project''s .codex/config.toml.',
        chain_bytes - limit_bytes, (ceil(max(chain_bytes) over (partition by project) / 16384) * 16384)::bigint
    ) as fix,
    file,
    line,
    lost_bytes,
    chain_bytes,
    limit_bytes
from inspected.instruction_cuts
where project in (from inspected_projects)
order by project, file
