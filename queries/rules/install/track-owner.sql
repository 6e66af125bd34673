-- title: Track has no owner
-- severity: warn
-- needs: multi_user, tracks
-- fix: Assign a GitHub handle in docs/context/tracks.md, or leave it if intentional.
-- private: subject
-- section: owners
-- setting: owned_track_statuses = ["IN_PROGRESS", "DONE"] # the statuses in which a track needs an owner
--
-- Phase 6b, when agent-setup.yml says mode: multi-user. Two people may pick up a track that nobody owns.
-- Agent OS itself writes OPEN rather than IN_PROGRESS, so add that to the setting to cover open tracks.
-- False positives: Track 0, which adoption writes without an owner.
select
    project,
    track as subject,
    format('Track {} is {} but has no Owner (blank/null)', redactable('detail', track), status) as message,
    file,
    line,
    status
from inspected.install_tracks
where project in (from inspected_projects)
    and list_contains(list_transform(getvariable('owned_track_statuses'), lambda wanted: upper(wanted)), status)
    and (owner is null or lower(owner) = 'null')
order by project, line
