//! Fills the report's templates: the built-in ones, or the user's of the same name.

use anyhow::{Context, Result, anyhow, bail};
use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, State};

use crate::base::{files, text};
use crate::render::address::Address;
use crate::settings::Settings;

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/reports/templates");

/// Each named template, filled.
pub(crate) fn render(names: &[&str], page: &serde_json::Value, settings: &Settings) -> Result<Vec<(String, String)>> {
    let named = settings.config.templates.as_deref().map(|folder| settings.places.expand(folder));
    if let Some(folder) = named.as_ref().filter(|folder| !folder.is_dir()) {
        bail!("{}: templates is {}, which is not a folder", settings.config_origin(), folder.display());
    }
    let folder = named.unwrap_or_else(|| settings.places.config_folder().join("templates"));

    let mut environment = Environment::new();
    environment
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_formatter(|out, state, value| match value.is_safe() {
        _ if value.is_none() => Ok(()),
        true => Ok(out.write_str(&value.to_string())?),
        false => Ok(out.write_str(&escaped(state, &value.to_string()))?),
    });
    environment.add_filter("prose", prose);
    environment.add_filter("code_block", code_block);
    environment.add_filter("href", href);
    for file in TEMPLATES.files().chain(TEMPLATES.dirs().flat_map(Dir::files)) {
        let (name, own) = (files::path_text(file.path()), folder.join(file.path()));
        let source = files::read_text(&own)?.unwrap_or_else(|| file.contents_utf8().unwrap_or_default().to_owned());
        environment
            .add_template_owned(name, source)
            .with_context(|| format!("{} is not a valid template", own.display()))?;
    }
    let context = Value::from(Serde(page));
    let fill = |name: &str| {
        let text = environment.get_template(name).and_then(|template| template.render(context.clone()));
        Ok((
            name.to_owned(),
            text.map_err(|error| anyhow!("cannot fill the template {}: {error}", folder.join(name).display()))?,
        ))
    };
    names.iter().copied().map(fill).collect()
}

fn is_markdown(state: &State) -> bool {
    state.name().ends_with(".md")
}

fn html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

/// Every value is escaped for the kind of file that it lands in, unless it is marked safe.
fn escaped(state: &State, value: &str) -> String {
    match state.name().rsplit('.').next() {
        Some("md") => text::markdown(value),
        Some("sql") => text::printable_lines(value),
        _ => html(&text::printable(value)),
    }
}

/// Escapes a sentence, and sets what it has between backticks as code.
fn prose(state: &State, sentence: &str) -> Value {
    let pieces: Vec<&str> = sentence.split('`').collect();
    let piece = |(at, piece): (usize, &&str)| {
        let is_code = at % 2 == 1 && at + 1 < pieces.len() && !piece.trim().is_empty();
        match (is_code, is_markdown(state)) {
            (false, _) => escaped(state, piece),
            // Markdown tools differ on what a code span protects, so markup never goes into one.
            (true, true) if piece.contains(['<', '|']) => format!("<code>{}</code>", escaped(state, piece)),
            (true, true) => format!("`{}`", text::printable(piece)),
            (true, false) => format!("<code>{}</code>", escaped(state, piece)),
        }
    };
    Value::from_safe_string(pieces.iter().enumerate().map(piece).collect())
}

/// Writes the address of a view of the page.
fn href(address: Serde<Address>) -> String {
    address.0.href()
}

/// Sets several lines of SQL as a block of code.
fn code_block(state: &State, sql: &str) -> Value {
    let sql = text::printable_lines(sql);
    let fence = "`".repeat(sql.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    Value::from_safe_string(if is_markdown(state) {
        format!("{fence}sql\n{sql}\n{fence}")
    } else {
        format!("<pre><code>{}</code></pre>", html(&sql))
    })
}
