//! The shape that docs/architecture.md describes, checked on the source text.

use std::path::{Path, PathBuf};

use regex::{Captures, Regex};

/// Each may import only those before it.
const LAYERS: [&str; 13] = [
    "base", "profile", "settings", "store", "ingest", "sources", "rules", "audits", "analysis", "render", "app", "mcp",
    "cli",
];

/// Each file under a folder of the repository, by its path from that folder, with its text.
fn files(folder: &str) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let entries = walkdir::WalkDir::new(&root)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.path().extension().is_some_and(|end| end == "rs" || end == "sql"));
    let read = |path: &Path| (path.strip_prefix(&root).unwrap().to_owned(), std::fs::read_to_string(path).unwrap());
    entries.map(|entry| read(entry.path())).collect()
}

/// What a file of `src` names that its layer may not.
fn forbidden_in(file: &Path, text: &str) -> Vec<String> {
    let layer = file.iter().next().unwrap().to_str().unwrap();
    let Some(rank) = LAYERS.iter().position(|known| *known == layer) else {
        return vec![format!("{layer} is no layer")];
    };
    // In an inline module of tests, `super` is the file itself.
    let text = text.replace("    use super::*;", "");
    let code: String =
        text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect();
    // This many `super`s lead to the crate's root as well.
    let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
    let from_root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth},}})(\w+|\*|\{{[^;]*)")).unwrap();
    let mut faults = Vec::new();
    for found in from_root.captures_iter(&code) {
        // Of a group, only the first word of each path is a layer.
        let heads = found[1].split(['{', ',']).filter_map(|path| path.trim().split([':', '}', ' ']).next());
        for name in heads.filter(|name| !found[1].starts_with('{') || LAYERS.contains(name)) {
            let is_allowed = LAYERS[..=rank].contains(&name) && (layer, name) != ("render", "store");
            faults.extend((!is_allowed).then(|| name.to_owned()));
        }
    }
    faults.extend((layer != "store" && code.contains("duckdb::")).then(|| "duckdb".to_owned()));
    faults
}

#[test]
fn each_layer_imports_only_those_before_it() {
    for (file, text) in files("src").iter().filter(|(file, _)| !["lib.rs", "main.rs"].map(Path::new).contains(&&**file))
    {
        assert_eq!(forbidden_in(file, text), [""; 0], "src/{}", file.display());
    }
}

#[test]
fn an_import_against_the_order_is_caught_in_every_spelling() {
    for (file, text, fault) in [
        ("settings/config.rs", "use crate::audits::Page;", "audits"),
        ("rules/mod.rs", "use crate::{base::text, render};", "render"),
        ("store/open.rs", "let x = super::super::ingest::link();", "ingest"),
        ("base/mod.rs", "use crate::Options;", "Options"),
        ("render/cost.rs", "use crate::store::Store;", "store"),
        ("app/export.rs", "use duckdb::Connection;", "duckdb"),
        ("helpers.rs", "", "helpers.rs is no layer"),
    ] {
        assert_eq!(forbidden_in(Path::new(file), text), [fault]);
    }
    assert_eq!(
        forbidden_in(Path::new("app/demo/mod.rs"), "use super::report;\nuse crate::store::{self, Store};"),
        [""; 0]
    );
}

#[test]
fn no_rust_names_a_rule() {
    let ids: Vec<String> =
        files("queries/rules").iter().map(|(file, _)| format!("\"{}\"", file.with_extension("").display())).collect();
    assert!(ids.len() > 40);
    for (file, text) in files("src") {
        assert_eq!(ids.iter().find(|id| text.contains(*id)), None, "src/{}", file.display());
    }
}

#[test]
fn rules_about_logs_read_public_tables_and_judge_by_facts() {
    let private_table = Regex::new(r"\b(raw|inspected)\.").unwrap();
    let judges_by_source =
        Regex::new(r"\b(where|and|or|filter|having)[ (]+(\w+\.)?source (=|<>|!=|in|not in) ?[('\[]").unwrap();
    let about_logs = ["dispatch", "waste"];
    let rules =
        files("queries/rules").into_iter().filter(|(file, _)| about_logs.iter().any(|audit| file.starts_with(audit)));
    for (file, sql) in rules.chain(files("queries/needs")) {
        assert!(!private_table.is_match(&sql) && !judges_by_source.is_match(&sql), "{}", file.display());
    }
}

/// The sources that a query names where it may not.
///
/// A query that makes rows from the tables of one source or of one client's files may label them, as in
/// `'yakos' as source`. No query may ask for a name, since the next source of that kind would then be left out.
fn sources_named_in(sql: &str, sources: &[String]) -> Vec<String> {
    let code = Regex::new(r"(?m)^\s*--.*").unwrap().replace_all(sql, "");
    let may_label = Regex::new(r"\b(raw|inspected)\.").unwrap().is_match(&code);
    let name = Regex::new(&format!(r"(?m)(^ *|, |select )?'({})'( as \w)?", sources.join("|"))).unwrap();
    let is_label = |found: &Captures| may_label && found.get(1).is_some() && found.get(3).is_some();
    name.captures_iter(&code).filter(|found| !is_label(found)).map(|found| found[2].to_owned()).collect()
}

#[test]
fn no_query_asks_which_source_wrote_a_row() {
    let modules = files("src/sources").into_iter().filter(|(file, _)| file.ends_with("mod.rs"));
    let sources: Vec<String> =
        modules.map(|(file, _)| file.parent().unwrap().display().to_string()).filter(|name| !name.is_empty()).collect();
    assert!(sources.len() > 10);
    // A migration is about the rows of the sources that there were at its time.
    for (file, sql) in files("queries").iter().filter(|(file, _)| !file.starts_with("schema")) {
        assert_eq!(sources_named_in(sql, &sources), [""; 0], "queries/{}", file.display());
    }
}

#[test]
fn a_label_is_told_from_a_question() {
    let named = |sql| sources_named_in(sql, &["pi".into(), "qwen".into()]);
    assert_eq!(named("select 'pi' as source from raw.pi_events\n-- not 'qwen'"), [""; 0]);
    assert_eq!(named("select 'pi' as source from usage"), ["pi"]);
    assert_eq!(named("select source = 'pi' as is_pi from raw.threads"), ["pi"]);
    assert_eq!(named("from raw.threads where source in ('pi', 'qwen')"), ["pi", "qwen"]);
    assert_eq!(named("select map {'pi': 1}[source] from raw.threads"), ["pi"]);
}
