//! Hands the plan to SQL, as the table `savings` and the points of its chart.

use anyhow::Result;
use serde::Serialize;

use super::wording::Words;
use super::{Plan, Saving};
use crate::audits::{self, Request};
use crate::base::redaction::Thing;
use crate::rules::AuditResult;
use crate::store::statements::{self, Token};
use crate::store::{Archive, Store};

const VIEWS: [&str; 2] = ["savings", "threshold_savings"];

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Plan,
    Trade,
    Rejected,
    Set,
}

/// A row of `savings`. The view takes the columns that it names.
#[derive(Serialize)]
struct Row<'a, T> {
    #[serde(flatten)]
    lever: &'a T,
    name: &'static str,
    status: Status,
    fix: Option<String>,
}

impl Plan {
    fn publish(&self, store: &Store) -> Result<()> {
        let proposed = |status| {
            move |saving: &Saving| {
                serde_json::to_value(Row {
                    lever: saving,
                    name: saving.setting.name(),
                    status,
                    fix: Some(saving.advice()),
                })
            }
        };
        let rejected = self.rejected.iter().flatten().map(|lever| {
            let status = if lever.is_set { Status::Set } else { Status::Rejected };
            serde_json::to_value(Row { lever, name: lever.name, status, fix: None })
        });
        let rows =
            self.levers.iter().map(proposed(Status::Plan)).chain(self.trades().iter().map(proposed(Status::Trade)));
        let rows = rows.chain(rejected).collect::<Result<Vec<_>, _>>()?;
        store.shape_view("view.savings", "varchar", serde_json::to_string(&rows)?)?;
        store.shape_view("view.threshold_savings", "varchar", serde_json::to_string(&self.sweep)?)
    }
}

/// Whether a query reads what [`provide`] gives.
pub(crate) fn is_named_in(sql: &str) -> bool {
    statements::tokens(sql).into_iter().any(|(_, token)| match token {
        Token::Word(name) | Token::Quoted(name) => VIEWS.iter().any(|view| name.eq_ignore_ascii_case(view)),
        _ => false,
    })
}

/// Searches the plan, and fills the views from it. The store must have been narrowed.
pub(crate) fn provide(archive: &Archive) -> Result<Plan> {
    let (mut plan, words) = (Plan::search(archive, None)?, Words::of(archive));
    let unread = |problem: &String| {
        format!("The plan does not know what one file sets: {}.", words.private(Thing::Detail, problem))
    };
    plan.remarks.extend(plan.problems.iter().map(unread));
    plan.publish(&archive.store)?;
    Ok(plan)
}

/// Runs the audits, with `savings` filled if one of their rules may read it.
pub(crate) fn audit(archive: &Archive, request: &Request) -> Result<AuditResult> {
    if request.may_read_savings() {
        archive.store.narrow(&archive.settings, &[])?;
        provide(archive)?;
    }
    audits::run(archive, request)
}
