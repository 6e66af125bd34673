//! Says how far a lever's figure can be trusted, what it assumes, and what the change gives up.

use super::Basis;
use super::amounts::duration;
use super::client::{Client, Effect};
use crate::base::text::{counted, grouped};
use crate::profile::lever::{Lever, Lifetime};

pub(super) fn basis(client: &Client, lever: &Lever) -> Basis {
    match lever {
        Lever::Cache(..) | Lever::TrimStart(_) => Basis::Exact,
        Lever::Allow(_) | Lever::AcceptEdits => {
            let waits = client.approvals.admitted([lever].into_iter());
            if waits.seconds > 0.0 && waits.logged_s >= waits.seconds - 1e-6 { Basis::Exact } else { Basis::Modelled }
        }
        _ if lever.is_trade() => Basis::Trade,
        _ => Basis::Modelled,
    }
}

pub(super) fn assumes(client: &Client, lever: &Lever, effect: Effect) -> String {
    match lever {
        Lever::Cache(..) => "The same calls come at the same times.".into(),
        Lever::TrimStart(tokens) if *tokens > client.start_tokens() => {
            format!(
                "A start cannot lose more than it has, which is usually {}.",
                counted(client.start_tokens(), "token")
            )
        }
        Lever::TrimStart(_) => "The agent works as before.".into(),
        Lever::Off(_) | Lever::Instructions(_) => "Four bytes make a token, and the agent works as before.".into(),
        Lever::CompactAt(_) => {
            let habits = client.habits;
            let [least, usual, most] = habits.reread_tokens.map(|tokens| grouped((tokens + 500) / 1000 * 1000));
            let origin = match habits.compactions {
                own if habits.is_measured() => format!("That is measured on your {}.", counted(own, "compaction")),
                _ => "Those are defaults from public teams, until your logs have ten compactions.".into(),
            };
            format!(
                "A compaction writes a summary of {} tokens and takes {}, and the agent then reads {usual} tokens again \
                 ({least} to {most}). {origin}",
                grouped((habits.summary_tokens + 50) / 100 * 100),
                duration(habits.seconds.round())
            )
        }
        Lever::DropWaits => format!(
            "The agent waits up to {} at a time, which spares {}. The low end has it do so half of the time.",
            duration(client.source.controls.longest_wait_s),
            counted(effect.dropped_calls, "call")
        ),
        Lever::DropPlans => format!("The work goes as well without those {}.", counted(effect.dropped_calls, "call")),
        Lever::Allow(_) | Lever::AcceptEdits => {
            let waits = counted(effect.spared_waits, "call");
            match basis(client, lever) {
                Basis::Exact => format!("The log shows that {waits} waited for a person."),
                _ => format!("The {waits} that took unusually long waited for a person, each for ten minutes at most."),
            }
        }
        Lever::Model { .. } => "That model does the same work with the same calls and tokens.".into(),
    }
}

pub(super) fn gives_up(client: &Client, lever: &Lever, effect: Effect) -> String {
    match lever {
        Lever::Cache(_, Lifetime::Hour) => {
            "Nothing in the work. Each write to the cache costs more, and that is counted.".into()
        }
        Lever::Cache(_, Lifetime::FiveMinutes) => {
            "Nothing in the work. More breaks end in a rebuild, and that is counted.".into()
        }
        Lever::TrimStart(_) => "Whatever those tokens told the agent.".into(),
        Lever::Instructions(_) => "Nothing but what the files no longer say.".into(),
        Lever::Off(names) if names.len() == 1 => "The agent can no longer use it.".into(),
        Lever::Off(_) => "The agent can no longer use them.".into(),
        Lever::CompactAt(_) if effect.added_compactions > 0 => format!(
            "Detail, which the agent loses at each of {}. They take {} in all.",
            counted(effect.added_compactions, "more compaction"),
            duration(-effect.seconds.min(0.0).round())
        ),
        Lever::CompactAt(_) => "Nothing in this window, which gets no more compactions.".into(),
        Lever::DropWaits => "The agent reports less often while something runs, and notices a hang later.".into(),
        Lever::DropPlans => "The list that shows progress, and that keeps the agent from skipping a step.".into(),
        Lever::Allow(_) => {
            "They run unasked with any arguments, and run whatever code the project has at the time.".into()
        }
        Lever::AcceptEdits => {
            let edits = client.approvals.admitted([lever].into_iter());
            let (refused, all) = (grouped(edits.refused_calls), counted(edits.calls, "edit"));
            format!("You review edits afterwards, and not before each one. Of {all}, people refused {refused}.")
        }
        Lever::Model { agent: None, .. } => {
            "The work may get worse or take more calls, so the figure is a ceiling. Subagents that inherit \
            the model move too, and are not counted."
                .into()
        }
        Lever::Model { .. } => "The work may get worse or take more calls, so the figure is a ceiling.".into(),
    }
}
