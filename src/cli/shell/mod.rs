//! The SQL shell. It holds the store only while a statement runs, so that other commands can write.

mod editor;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{Behavior, CompletionType, Config, Editor};
use signal_hook::consts::SIGINT;

use self::editor::SqlHelper;
use super::sql::{list_saved, print_listing, print_result};
use super::{Exit, is_closed_pipe, tell, tell_problems};
use crate::analysis::chart::{ChartBuilder, Kind, Size, Spec};
use crate::app;
use crate::app::explore::tables::PublicTable;
use crate::app::explore::{Explorer, saved};
use crate::base::queries;
use crate::base::text::{counted, did_you_mean};
use crate::render::rows::Format;
use crate::store::Archive;

const HISTORY_ENTRIES: usize = 5000;

/// Each command as it is typed, and what it does.
const COMMANDS: [[&str; 2]; 8] = [
    [".tables", "List the tables"],
    [".schema [TABLE]", "Show the columns of one table, or of all"],
    [".saved [NAME]", "List the saved queries, or run one"],
    [".show NAME", "Show a saved query's SQL"],
    [".chart [KIND|NAME] FILE", "Draw the last query, or a named chart, to a .svg or .png file"],
    [".format [NAME]", "Print rows as table, csv, json, ndjson or markdown"],
    [".help", "Show this list"],
    [".quit", "Leave; so does Ctrl-D"],
];

struct Shell<'a> {
    archive: &'a Archive,
    explorer: Explorer<'a>,
    format: Format,
    /// The last statement that returned rows.
    last_query: Option<String>,
    /// Set by Ctrl-C.
    cancel: Arc<AtomicBool>,
}

pub(super) fn run(mut archive: Archive, format: Format) -> Result<Exit> {
    archive.store = archive.store.detached(archive.settings.clock.tz)?;
    archive.store.lock_configuration()?;
    let exit = tell_problems(&archive.problems);
    let mut shell = Shell {
        archive: &archive,
        explorer: Explorer::new(&archive),
        format,
        last_query: None,
        cancel: Arc::default(),
    };
    archive.store.attached(|| shell.explorer.provide_all())?;
    // A second Ctrl-C, while the first has had no effect yet, ends the program.
    signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&shell.cancel))?;
    signal_hook::flag::register(SIGINT, Arc::clone(&shell.cancel))?;

    let config = Config::builder().completion_type(CompletionType::List).behavior(Behavior::PreferTerm);
    let mut editor: Editor<SqlHelper, DefaultHistory> =
        Editor::with_config(config.max_history_size(HISTORY_ENTRIES)?.history_ignore_space(true).build())?;
    editor.set_helper(Some(SqlHelper { tables: shell.tables()? }));
    let history = archive.settings.places.data_folder().join("sql-history");
    // There is none on the first run, and a damaged one is not worth stopping for.
    editor.load_history(&history).ok();
    let mut keeps_history = true;

    tell(&format!("The window_ views cover {}.", archive.settings.describe()));
    tell("End SQL with a semicolon. Tab completes, Ctrl-C cancels, .help lists the commands.");
    loop {
        let input = match editor.readline("sql> ") {
            Ok(input) if input.trim().is_empty() => continue,
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(exit),
            Err(error) => return Err(error).context("cannot read the terminal"),
        };
        if editor::is_farewell(&input) {
            return Ok(exit);
        }
        editor.add_history_entry(&input)?;
        if keeps_history && let Err(error) = save_history(&mut editor, &history) {
            tell(&format!("warning: cannot keep the history in {}: {error}", history.display()));
            keeps_history = false;
        }
        let answered = shell.answer(&input);
        let was_cancelled = shell.cancel.swap(false, Ordering::Relaxed);
        match answered {
            // The terminal has echoed ^C on the current line.
            Err(_) if was_cancelled => tell("\nThe query was cancelled."),
            Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => return Ok(exit),
            Err(error) => tell(&format!("error: {error:#}")),
            Ok(()) if ["create", "drop", "alter"].iter().any(|word| input.to_lowercase().contains(word)) => {
                if let Ok(tables) = shell.tables() {
                    editor.set_helper(Some(SqlHelper { tables }));
                }
            }
            Ok(()) => {}
        }
    }
}

/// Rustyline makes the file private.
fn save_history(editor: &mut Editor<SqlHelper, DefaultHistory>, path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path))?;
    Ok(editor.append_history(path)?)
}

impl Shell<'_> {
    fn answer(&mut self, input: &str) -> Result<()> {
        if !input.trim_start().starts_with('.') {
            return self.run_sql(input);
        }
        let words: Vec<&str> = input.trim_end().trim_end_matches(';').split_whitespace().collect();
        match words[..] {
            [".help"] => print_listing(["command", "does"], COMMANDS, Format::Table),
            [".tables"] => self.list_tables(),
            [".schema"] => self.show_schema(None),
            [".schema", table] => self.show_schema(Some(table)),
            [".saved"] => list_saved(self.format),
            [".saved", name] => self.run_sql(saved::sql(name)?),
            [".show", name] => super::print(saved::sql(name)?),
            [".chart", file] => self.chart("bar", Path::new(file)),
            [".chart", what, file] => self.chart(what, Path::new(file)),
            [".chart", ..] => {
                bail!("write .chart FILE, .chart KIND FILE or .chart NAME FILE, such as .chart line cost.svg")
            }
            [".format"] => super::print(&format!("{:?}\n", self.format).to_lowercase()),
            [".format", name] => {
                self.format = Format::from_str(name, true)
                    .map_err(|_| anyhow!("{name} is not a format; choose table, csv, json, ndjson or markdown"))?;
                Ok(())
            }
            _ => bail!("{} is not a command; .help lists them", words.join(" ")),
        }
    }

    fn run_sql(&mut self, script: &str) -> Result<()> {
        let Self { archive, explorer, format, last_query, cancel } = self;
        let store = &archive.store;
        store.attached(|| {
            explorer.each_statement(script, |statement, _| {
                let (started, mut rows) = (Instant::now(), None);
                store.cancellable(cancel, || print_result(store, statement, *format).map(|count| rows = count))?;
                if rows.is_some() {
                    *last_query = Some(statement.to_owned());
                }
                if let Some(reason) = queries::field(statement, "empty").filter(|_| rows == Some(0)) {
                    tell(reason);
                }
                let outcome = rows.map_or("Done".into(), |rows| counted(rows, "row"));
                tell(&format!("{outcome} in {:.3} s", started.elapsed().as_secs_f64()));
                Ok(())
            })?;
            explorer.money_warning(script)?.iter().for_each(|warning| tell(warning));
            Ok(())
        })
    }

    fn chart(&mut self, what: &str, out: &Path) -> Result<()> {
        let Self { archive, explorer, last_query, .. } = self;
        archive.settings.store.refuse_overwrite(out)?;
        let chart = archive.store.attached(|| match Kind::from_str(what, true) {
            Ok(kind) => {
                let query = last_query.as_deref().context("there is nothing to draw yet; run a query first")?;
                app::chart::of_query(explorer, query, kind, |spec| spec, Size::Wide)
            }
            Err(_) => ChartBuilder::new(archive).run(&Spec::find(what)?, Size::Wide),
        })?;
        super::chart::write(&chart, Size::Wide, out)
    }

    fn tables(&self) -> Result<Vec<PublicTable>> {
        self.archive.store.attached(|| PublicTable::all(&self.archive.store))
    }

    fn list_tables(&self) -> Result<()> {
        let tables = self.tables()?;
        let rows = tables.iter().map(|table| {
            let about = match &table.about {
                Some(about) => about,
                None if table.name.starts_with("window_") => "Narrowed to the scope and the window.",
                None => "Temporary.",
            };
            [table.name.as_str(), about]
        });
        print_listing(["table", "about"], rows, self.format)
    }

    fn show_schema(&self, name: Option<&str>) -> Result<()> {
        let tables = self.tables()?;
        let Some(name) = name else {
            let columns =
                |table: &PublicTable| table.columns.iter().map(|column| &*column.name).collect::<Vec<_>>().join(", ");
            let lists: Vec<_> = tables.iter().map(|table| (&table.name, columns(table))).collect();
            return print_listing(
                ["table", "columns"],
                lists.iter().map(|(name, list)| [name.as_str(), list]),
                self.format,
            );
        };
        let find = |name: &str| tables.iter().find(|table| table.name.eq_ignore_ascii_case(name));
        let table = find(name).with_context(|| {
            let hint = did_you_mean(name, tables.iter().map(|table| table.name.as_str()));
            format!("there is no table {name}{hint}; .tables lists them")
        })?;
        // A window view has the columns of the table that it narrows, and that one has the comments.
        let documented = name.strip_prefix("window_").and_then(find).unwrap_or(table);
        let rows = table.columns.iter().map(|column| {
            let same = documented.columns.iter().find(|other| other.name == column.name);
            let sql_type = column.sql_type.as_str();
            [
                column.name.as_str(),
                if sql_type == "TIMESTAMP WITH TIME ZONE" { "TIMESTAMPTZ" } else { sql_type },
                same.and_then(|same| same.about.as_deref()).unwrap_or_default(),
            ]
        });
        print_listing(["column", "type", "about"], rows, self.format)
    }
}
