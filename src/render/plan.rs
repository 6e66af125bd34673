//! A plan, or the levers that someone asked about, for a terminal or for a pull request.

use super::terminal::Terminal;
use crate::analysis::plan::{Goal, Plan, Saving};
use crate::base::text::{cap, counted, markdown, printable, printable_lines};
use crate::base::units::Unit::{Dollars, Percent};
use crate::settings::Settings;
use crate::sources;

const DAYS_A_MONTH: f64 = 30.0;

/// A diff of more lines is cut, since `--patch` has it whole.
const MOST_DIFF_LINES: usize = 24;

pub(crate) fn title_of(source: &str) -> &str {
    sources::ALL.iter().find(|known| known.name == source).map_or(source, |known| known.title)
}

pub(super) fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub(super) fn paragraph(terminal: Terminal, indent: usize, text: &str) -> String {
    format!("{:indent$}{}\n", "", terminal.wrap(&printable(text), indent))
}

fn bullet(terminal: Terminal, text: &str) -> String {
    format!("  - {}\n", terminal.wrap(&printable(text), 4))
}

fn lever(saving: &Saving, label: &str, terminal: Terminal) -> String {
    let Saving { change, edit, gives_up, assumes, .. } = saving;
    let alone = Dollars.value(saving.alone_usd);
    let alone = if alone == Dollars.value(saving.saving_usd) { String::new() } else { format!(" By itself: {alone}.") };
    let figure = format!("{} ({}).{alone}", capitalised(&saving.amount()), saving.certainty());
    let lines = [figure, edit.clone(), format!("Gives up: {gives_up}"), format!("Assumes: {assumes}")];
    let lines: String = lines.iter().filter(|line| !line.is_empty()).map(|line| paragraph(terminal, 3, line)).collect();
    let name = terminal.dim(&cap(&printable(&saving.lever), 60));
    format!("\n{label:3}{}  {name}\n{lines}", terminal.bold(&printable(change)))
}

fn closing_words(plan: &Plan) -> impl Iterator<Item = String> {
    let left_out = (plan.calls_left_out > 0).then(|| {
        format!("Left out: {} without a price or without token counts.", counted(plan.calls_left_out, "call"))
    });
    plan.remarks.iter().cloned().chain(left_out)
}

fn no_calls(settings: &Settings) -> String {
    let hint = if settings.scope.project().is_some() { "`--all-projects` or " } else { "" };
    format!("There is no priced model call to replay; {hint}`--since` may find some.")
}

pub(crate) fn whatif(plan: &Plan, settings: &Settings, terminal: Terminal) -> String {
    let mut out = format!("{}\n", terminal.bold(&format!("What if: {}", settings.describe())));
    out += &paragraph(
        terminal,
        0,
        &match plan.levers.len() {
            _ if plan.calls == 0 => no_calls(settings),
            0 => format!(
                "The {} cost {} at API rates. `retrolog whatif --help` lists the levers.",
                counted(plan.calls, "call"),
                Dollars.value(plan.actual_usd)
            ),
            _ => plan.in_one_line("That"),
        },
    );
    out.extend(plan.levers.iter().zip(1..).map(|(saving, number)| lever(saving, &format!("{number}."), terminal)));
    out.extend(closing_words(plan).map(|words| format!("\n{}", paragraph(terminal, 0, &words))));
    out
}

fn goal(Goal { share, is_reached, set_share, most_share }: Goal, plan: &Plan) -> String {
    let [share, set, most] = [share, set_share, most_share].map(|share| Percent.value((share * 1000.0).round() / 10.0));
    let counts_too = if set_share >= 0.001 {
        format!("What is set already would have saved {set}, which counts too. ")
    } else {
        String::new()
    };
    let trades = plan.levers.iter().filter(|saving| saving.setting.is_trade()).count();
    counts_too
        + &match (is_reached, trades) {
            (true, 0) => format!("That reaches the goal of {share} without a trade."),
            (true, _) => format!(
                "That reaches the goal of {share} with {}, which may make the work worse.",
                counted(trades, "trade")
            ),
            _ => {
                format!("The goal of {share} cannot be reached: the plan and every trade together save {most} at most.")
            }
        }
}

/// `diffs` has a lever, its source and its edit.
pub(crate) fn tune(plan: &Plan, diffs: &[(String, &str, String)], settings: &Settings, terminal: Terminal) -> String {
    let mut out = format!("{}\n", terminal.bold(&format!("Plan: {}", settings.describe())));
    out += &paragraph(
        terminal,
        0,
        &match plan.levers.len() {
            _ if plan.calls == 0 => no_calls(settings),
            0 => format!(
                "Nothing worth changing in {}, which cost {} at API rates.",
                counted(plan.calls, "call"),
                Dollars.value(plan.actual_usd)
            ),
            _ => plan.in_one_line("This plan"),
        },
    );
    out.extend(plan.goal.map(|wanted| paragraph(terminal, 0, &goal(wanted, plan))));
    for ((_, saving), number) in plan.ranked().into_iter().zip(1..) {
        out += &lever(saving, &format!("{number}."), terminal);
        if let Some((.., diff)) =
            diffs.iter().find(|(lever, source, _)| *lever == saving.lever && *source == saving.source)
        {
            let diff = printable_lines(&diff.replace('\r', ""));
            let lines = Vec::from_iter(
                diff.lines().filter(|line| !["diff --git", "new file mode"].iter().any(|it| line.starts_with(it))),
            );
            out.extend(lines.iter().take(MOST_DIFF_LINES).map(|line| format!("     {}\n", terminal.dim(line))));
            let more = lines.len().checked_sub(MOST_DIFF_LINES).filter(|more| *more > 0);
            out.extend(more.map(|more| format!("     ({}, which --patch prints)\n", counted(more, "more line"))));
        }
    }
    if !plan.trades().is_empty() {
        out += &format!("\n{}\n", terminal.bold("Trades, which may make the work worse and are not counted above"));
        for trade @ Saving { change, edit, lever, .. } in plan.trades() {
            out += &bullet(terminal, &format!("{change} ({lever}): {}. {edit}", trade.amount()));
        }
    }
    let rejected = plan.rejected.as_deref().unwrap_or_default();
    if !rejected.is_empty() {
        out += &format!("\n{}\n", terminal.bold("Tried, and not proposed"));
        for tried in rejected {
            let line = format!("{} in {}: {}", cap(&tried.lever, 60), title_of(tried.source), tried.reason);
            out += &bullet(terminal, &line);
        }
        out += &paragraph(
            terminal,
            2,
            "A change is proposed if it is sure to save both $5 and 2% of its client's bill, or half an hour.",
        );
    }
    out.extend(closing_words(plan).map(|words| format!("\n{}", paragraph(terminal, 0, &words))));
    if !diffs.is_empty() {
        let mut wider = Vec::from_iter(
            plan.levers.iter().map(|it| &it.setting).filter(|it| it.widens_permissions()).map(|it| it.name()),
        );
        wider.dedup();
        let named = format!(" Permissions are widened only when named: `--apply {}`.", wider.join(" "));
        let next = "`retrolog tune --apply` writes the edits, and `--patch` prints them.";
        out +=
            &format!("\n{}", paragraph(terminal, 0, &format!("{next}{}", if wider.is_empty() { "" } else { &named })));
    } else if plan.levers.iter().any(|saving| !saving.edits.is_empty()) && plan.problems.is_empty() {
        out += &format!(
            "\n{}",
            paragraph(terminal, 0, "In a project's checkout, this also reads its settings and shows each edit.")
        );
    }
    out
}

/// Markdown, with each figure for a month.
pub(crate) fn comment(plan: &Plan, settings: &Settings) -> String {
    let mut out = String::from("**What this change would cost or save**\n\n");
    for saving in &plan.levers {
        let usd = saving.saving_usd * DAYS_A_MONTH / plan.days;
        let monthly = if usd.abs() >= 10.0 { format!("${:.0}", usd.abs()) } else { Dollars.value(usd.abs()) };
        let figure = match usd {
            ..=-0.005 => format!(", about {monthly} a month"),
            0.005.. => format!(", which saves about {monthly} a month"),
            _ if saving.saving_s > 0.0 => format!(", which {}", saving.amount()),
            _ => String::new(),
        };
        let figure = if usd < 0.0 && saving.start_tokens_saved.is_none() {
            figure.replace(", about", ", which adds about")
        } else {
            figure
        };
        out += &format!("- {}{figure} ({}).\n", markdown(&saving.change.replace('`', "")), saving.basis.name());
    }
    out.extend(closing_words(plan).map(|words| format!("- {}\n", markdown(&words))));
    out + &match plan.calls {
        0 => "\nThere is no priced model call to replay, so the change has no price.\n".into(),
        calls => format!(
            "\nReplayed by retrolog on {} that cost {} at API rates, {}.\n",
            counted(calls, "call"),
            Dollars.value(plan.actual_usd),
            markdown(&settings.window.to_string())
        ),
    }
}
