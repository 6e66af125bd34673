-- A definition without a project serves every project.
from agents
where project is null or in_scope(project)
