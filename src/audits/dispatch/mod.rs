//! The dispatch audit: how work was handed to agents. Its rules read the logs and the agents' definitions.

pub(crate) mod agents;

use super::Definition;
use crate::rules::Audit;

pub(super) const DEFINITION: Definition =
    Definition::new(Audit::of_logs("dispatch"), "How work was handed to agents, from logs and transcripts");
