-- title: Agent's model is not a short form
-- severity: err
-- needs: agent_folder, agent_files
-- fix: Change `model:` in the agent's file to a short form.
-- private: none
-- section: models
-- setting: allowed_models = ["opus", "sonnet", "haiku"] # the values that an agent's model may have
--
-- Phase 4b. A short form follows new releases of a model, and a full id stops working when its model is
-- retired. An agent without a model runs on the lead's, which is only a warning.
-- False positives: inherit, fable and ids pinned on purpose are legal in Claude Code; add them to the setting.
with judged as (
    select *, list_filter(getvariable('allowed_models'), lambda short: contains(lower(model), short))[1] as short_form
    from inspected.install_agents
    where project in (from inspected_projects)
        and is_examined
        and (model is null or not list_contains(getvariable('allowed_models'), model))
)
select
    project,
    agent as subject,
    case
        when model is null then format('{} names no model, so it runs on the lead''s', agent)
        else format('{} has model: {}', agent, model) || coalesce(' (use short form: ' || short_form || ')', '')
    end as message,
    case when model is null then 'warn' end as severity,
    format(
        if(model is null, 'Edit `{}` and add a `model:` line with a short form (`{}`).', 'Edit `{}` and change `model:` to the short form (`{}`).'),
        redactable('file', file),
        array_to_string(getvariable('allowed_models'), '`, `')
    ) as fix,
    file,
    model,
    short_form
from judged
order by project, agent
