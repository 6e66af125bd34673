//! `retrolog sql`: the user's own queries.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::source_flag::SourceFlag;
use super::{Exit, is_closed_pipe, shell, tell, tell_problems};
use crate::app::explore::{Explorer, saved};
use crate::base::files;
use crate::base::rows::{Field, Kind, Sink};
use crate::base::text::counted;
use crate::render::rows::{Format, RowWriter};
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags};
use crate::store::{Access, Store};

/// Query the history with SQL, or open a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "\
The window_ views, such as window_dispatches, honour --project, --source, --since, --until and
--week. The other tables hold everything. SQL cannot alter the store.

Examples:
  retrolog sql                                        A shell; .help lists its commands
  retrolog sql 'from window_dispatches' --since 7d    The last week's dispatches
  retrolog sql --saved                                List the saved queries
  retrolog sql --saved dearest-runs --format json     Run one
  retrolog sql -f query.sql --out rows.parquet        From a file, to a file")]
pub(super) struct Args {
    /// The SQL to run [default: standard input, or a shell at a terminal]
    // A pasted rule opens with a comment, which looks like an option.
    #[arg(allow_hyphen_values = true, value_parser = not_an_option, group = "sql")]
    query: Option<String>,
    /// Catches a query without quotes, and lets a misspelt option before it be named as such.
    #[arg(hide = true)]
    more_words: Vec<String>,
    /// Read the SQL from a file; - is standard input
    #[arg(short, long, value_name = "FILE", group = "sql")]
    file: Option<PathBuf>,
    /// Run a saved query, or list them all
    #[arg(long, value_name = "NAME", group = "sql")]
    saved: Option<Option<String>>,
    /// How to write the rows [default: table, or by the extension of --out]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the last statement's rows to a .csv, .json, .ndjson, .md or .parquet file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    only: SourceFlag,
}

/// What `--out` writes.
#[derive(Clone, Copy)]
enum FileFormat {
    Text(Format),
    Parquet,
}

fn not_an_option(query: &str) -> Result<String> {
    if query.len() > 1 && query.starts_with('-') && !query.contains(char::is_whitespace) {
        bail!("it is neither an option nor SQL");
    }
    Ok(query.to_owned())
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    if let Some(word) = args.more_words.first() {
        bail!("unexpected argument {word}; put the whole query in one pair of quotes");
    }
    let format = args.format.unwrap_or_default();
    let out = args.out.as_deref().map(|path| anyhow::Ok((path, file_format(path, args.format)?))).transpose()?;
    let script = match (&args.query, &args.file, &args.saved) {
        (Some(query), ..) if query != "-" => Some(query.clone()),
        (_, Some(file), _) if file != Path::new("-") => {
            Some(read_script(File::open(file), &file.display().to_string())?)
        }
        (.., Some(Some(name))) => Some(saved::sql(name)?.to_owned()),
        (.., Some(None)) if out.is_some() => bail!("--out needs a query; give --saved a name"),
        (.., Some(None)) => return list_saved(format).map(|()| Exit::Done),
        (None, None, None) if io::stdin().is_terminal() && out.is_none() => None,
        _ => Some(read_script(Ok(io::stdin()), "standard input")?),
    };
    let archive = super::open(&args.only.added_to(flags), Defaults::Everything, Access::ReadOnly)?;
    let Some(script) = script else {
        return shell::run(archive, format);
    };
    tell(&archive.settings.describe());
    let store = &archive.store;
    store.lock_configuration()?;
    let mut explorer = Explorer::new(&archive);
    explorer.remarks(&script)?.iter().for_each(|remark| tell(remark));
    let mut rows = None;
    let ran = explorer.each_statement(&script, |statement, is_last| match out {
        Some((path, format)) if is_last => write_file(store, statement, path, format),
        _ => print_result(store, statement, format).map(|count| rows = count),
    });
    if ran.is_ok() && rows == Some(0) {
        explorer.why_empty(&script)?.iter().for_each(|reason| tell(reason));
    } else if ran.is_ok() {
        explorer.money_warning(&script)?.iter().for_each(|warning| tell(warning));
    }
    let exit = tell_problems(&archive.problems);
    match (ran, &args.file) {
        (Err(error), _) if error.downcast_ref().is_some_and(is_closed_pipe) => Ok(exit),
        (Err(error), Some(file)) => Err(error.context(file.display().to_string())),
        (ran, _) => ran.map(|()| exit),
    }
}

/// Pipes are welcome here, so that `-f <(...)` works.
fn read_script(source: io::Result<impl Read>, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = source.and_then(|source| source.take(files::MAX_TEXT_BYTES + 1).read_to_end(&mut bytes));
    if read.with_context(|| format!("cannot read {name}"))? as u64 > files::MAX_TEXT_BYTES {
        bail!("cannot read {name}: it is over the limit of 16 MiB; split or shorten it");
    }
    Ok(files::decode(&bytes))
}

fn file_format(path: &Path, chosen: Option<Format>) -> Result<FileFormat> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    Ok(FileFormat::Text(match (extension.as_str(), chosen) {
        ("parquet", None) => return Ok(FileFormat::Parquet),
        ("parquet", Some(_)) => bail!("--out {}: a Parquet file takes no --format", path.display()),
        (_, Some(format)) => format,
        ("csv", _) => Format::Csv,
        ("json", _) => Format::Json,
        ("ndjson" | "jsonl", _) => Format::Ndjson,
        ("md", _) => Format::Markdown,
        _ => bail!("--out {}: end it in .csv, .json, .ndjson, .md or .parquet, or give --format", path.display()),
    }))
}

fn write_file(store: &Store, statement: &str, path: &Path, format: FileFormat) -> Result<()> {
    store.location().refuse_overwrite(path)?;
    let rows = files::replace_with(path, |draft| match format {
        FileFormat::Parquet => store.write_parquet(statement, draft, None),
        FileFormat::Text(format) => {
            let mut writer = RowWriter::new(BufWriter::new(File::create(draft)?), format, None);
            store.stream(statement, &mut writer)?;
            writer.finish()?.context("the last statement has no rows for --out")
        }
    });
    let rows = rows.map_err(|error| match error.downcast::<io::Error>() {
        Ok(error) => anyhow::Error::new(error).context(format!("cannot write {}", path.display())),
        Err(error) => error,
    })?;
    tell(&format!("Wrote {} to {}", counted(rows, "row"), path.display()));
    Ok(())
}

fn stdout_writer(format: Format) -> RowWriter<impl io::Write> {
    RowWriter::new(BufWriter::with_capacity(1 << 16, io::stdout().lock()), format, Terminal::stdout().width)
}

/// Runs one statement to standard output, and returns how many rows it had, if it has a result.
pub(super) fn print_result(store: &Store, statement: &str, format: Format) -> Result<Option<usize>> {
    let mut writer = stdout_writer(format);
    store.stream(statement, &mut writer)?;
    writer.finish()
}

/// Prints rows of text that come from no query.
pub(super) fn print_listing<'a, const N: usize>(
    names: [&str; N],
    rows: impl IntoIterator<Item = [&'a str; N]>,
    format: Format,
) -> Result<()> {
    let mut writer = stdout_writer(format);
    writer.start(names.map(|name| Field { name: name.into(), kind: Kind::Text, is_float: false }).into())?;
    rows.into_iter().try_for_each(|row| writer.row(&row.map(Some)))?;
    writer.finish().map(drop)
}

pub(super) fn list_saved(format: Format) -> Result<()> {
    print_listing(["name", "about"], saved::list().into_iter().map(Into::into), format)
}
