//! What holds for any edits to files as people save them.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::Config;
use serde_json::{Value, json};

use super::{Project, append, set};
use crate::base::edits::{Change, Draft, Edit, values};
use crate::base::git::Git;
use crate::base::{files, seeded};

const JSON: [&str; 8] = [
    "",
    "{ }\n",
    "// Nothing yet.\n{\n  // Later.\n}\n",
    "{\"ttl\":\"5m\",\"env\":{\"KEY\":\"é\"},\"p\":{\"allow\":[]}}\n",
    "{\n  \"env\": {},\n  \"p\": { \"allow\": [\"a\", \"b\"] },\n  \"ttl\": null\n}\n",
    "{\n  \"p\": {\n    \"allow\": [\n      \"a\", // one\n      \"b\" /* two */ // more\n    ]\n  }\n\n}\n\n",
    "/* Ours. */ {\n  \"ttl\": 3e2,\n  \"hooks\": {\n    \"Stop\": [{ \"n\": 0 },],\n  }, // end\n}\n",
    "{ \"env\": { \"URL\": \"http://a/#b\" }\n, \"ttl\" : \"5m\"\n}  \n",
];
const TOML: [&str; 7] = [
    "",
    "# Nothing yet.\n",
    "#:schema x\n# About p.\n[p] # here\nallow = [\n  'a', # one\n  \"b\"\n]\n\n[env]\n",
    "ttl = '5m' # why\nenv.KEY = \"é\"\nnote = \"\"\"\n[p]\n\"\"\"\nenv.URL = 'x'\nhooks.on = true\n",
    "env = { KEY = 1, deep.z = 2, URL = 3, deep.y = 4 }\np = { allow = [] }\nhooks = {}\n",
    "[[hooks.Stop]]\nn = 0\n[env.deep.er]\nz = 1\n[hooks.Stop.inner]\nm = 1\n\n# The end.\n",
    "[env]\n  KEY = 1\n\n  [env.deep]\n\n[hooks]\n  Stop = [{ n = 0 }]\n",
];
const MARKDOWN: [&str; 5] = [
    "",
    "# Title\n\nText.\n\n---\nttl: no key\n",
    "---\n---\n",
    "---\nname: é\nttl: \"5m # not a comment\" # why\ntools:\n- Read\n# The end.\n---\n\nBody.\n",
    "---\ndescription: Use it when: always\nttl: |\n  two\n\n  lines\nmodel: it's opus\n---\nBody.\n",
];

#[derive(Clone, Debug)]
struct Case {
    name: String,
    bytes: Vec<u8>,
    /// No two of them are for one key.
    changes: Vec<Change>,
}

fn words() -> impl Strategy<Value = String> {
    let awkward =
        ["1h", "no", "null", "1.5", "", " a ", "a: b # c", "\"'\\", "*/ //", "a\n---\n[b]\r", "\0\u{7f}\u{85}\u{2028}"];
    prop_oneof![select(awkward.to_vec()).prop_map(String::from), "(?s).{0,8}"]
}

fn changes(extension: &'static str) -> impl Strategy<Value = Vec<Change>> {
    (words(), words(), any::<i32>()).prop_flat_map(move |(text, name, number)| {
        let mut changes = vec![set("ttl", text.clone()), set("model", number)];
        changes.extend(match extension {
            "md" => vec![Change::AddLine("- Wait.".into())],
            _ => vec![
                set("env.deep.on", false),
                Change::Set { key: vec!["env".into(), format!("_{name}")], value: number.into() },
                set("status", json!({"command": text, "list": [1, {"a": 0.5}]})),
                append("p.allow", format!("Bash({text})")),
                append("hooks.Stop", json!({"hooks": [{"command": text}]})),
            ],
        });
        subsequence(changes.clone(), 1..=changes.len()).prop_shuffle()
    })
}

/// A text with some editor's indentation, line ends and last line.
fn saved(texts: &'static [&str]) -> impl Strategy<Value = String> {
    let style = (select(vec!["  ", "    ", "\t"]), 0..3_usize, any::<bool>());
    (select(texts), style).prop_map(|(text, (indent, endings, is_open))| {
        let text = if is_open { text.trim_end() } else { text };
        // YAML allows no tabs.
        let text = if text.starts_with("---") { text.to_owned() } else { text.replace("  ", indent) };
        text.replacen('\n', "\r\n", [0, 2, usize::MAX][endings])
    })
}

fn cases(marks: &'static [&[u8]]) -> impl Strategy<Value = Case> {
    let kinds = select(vec![("json", &JSON[..]), ("toml", &TOML[..]), ("md", &MARKDOWN[..])]);
    kinds.prop_flat_map(move |(extension, texts)| {
        let stems = select(vec!["a", ".my folder/é b", "say \"a\"\t"]);
        (stems, saved(texts), select(marks), changes(extension)).prop_map(move |(stem, text, mark, changes)| Case {
            name: format!("{stem}.{extension}"),
            bytes: [mark, &files::encode_like(mark, &text)].concat(),
            changes,
        })
    })
}

const UTF_8: [&[u8]; 2] = [b"", b"\xef\xbb\xbf"];
const ANY_ENCODING: [&[u8]; 5] = [b"", b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

impl Case {
    fn project(&self) -> (Project, Vec<Edit>) {
        let project = Project::with(&self.name, &self.bytes);
        let edits = self.changes.iter().map(|change| project.edit(&self.name, change.clone())).collect();
        (project, edits)
    }

    fn bytes_in(&self, project: &Project) -> Vec<u8> {
        fs::read(project.path(&self.name)).unwrap()
    }

    fn values_in(&self, project: &Project) -> Value {
        values(self.name.as_ref(), &self.bytes_in(project)).unwrap()
    }

    /// The first values, with some changes made to them directly.
    fn values_after(&self, changes: &[Change]) -> Value {
        let mut all = values(self.name.as_ref(), &self.bytes).unwrap();
        for change in changes {
            match change {
                Change::Set { key, value } => *key.iter().fold(&mut all, |it, name| &mut it[name]) = value.clone(),
                Change::Append { key, item } => match key.iter().fold(&mut all, |it, name| &mut it[name]) {
                    Value::Array(items) => items.push(item.clone()),
                    absent => *absent = json!([item]),
                },
                Change::AddLine(_) => {}
            }
        }
        all
    }
}

fn remove_empty_tables(value: &mut Value) {
    if let Value::Object(entries) = value {
        entries.values_mut().for_each(remove_empty_tables);
        entries.retain(|_, value| *value != json!({}));
    }
}

proptest! {
    #![proptest_config(Config { cases: 300, ..seeded() })]

    #[test]
    fn edits_change_only_their_values_and_undo_restores_every_byte(case in cases(&ANY_ENCODING)) {
        let (project, edits) = case.project();
        let receipt = project.apply(&edits).unwrap();
        prop_assert_eq!(case.values_in(&project), case.values_after(&case.changes));
        prop_assert_eq!(project.undo(&receipt), []);
        prop_assert_eq!(case.bytes_in(&project), case.bytes);
    }

    #[test]
    fn undo_keeps_later_edits_and_every_comment(case in cases(&ANY_ENCODING)) {
        let (project, edits) = case.project();
        let half = edits.len().div_ceil(2);
        let receipt = project.apply(&edits[..half]).unwrap();
        project.apply(&edits[half..]).unwrap();
        prop_assert_eq!(project.undo(&receipt), []);
        prop_assert_eq!(case.values_in(&project), case.values_after(&case.changes[half..]));
        let [before, after] = [case.bytes.clone(), case.bytes_in(&project)].map(|bytes| files::decode(&bytes));
        for comment in ["// one", "/* two */", "// more", "// Later.", "// end", "# one", "# why", "# here", "# The end."] {
            prop_assert_eq!(before.contains(comment), after.contains(comment));
        }
    }

    #[test]
    fn undo_finds_its_edits_after_a_client_has_rewritten_the_file(case in cases(&UTF_8)) {
        let (project, edits) = case.project();
        let receipt = project.apply(&edits).unwrap();
        let edited = case.values_in(&project);
        project.save(&case.name, match case.name.rsplit('.').next() {
            Some("json") => format!("{edited:#}"),
            Some("toml") => toml::to_string_pretty(&edited).unwrap(),
            _ => project.text(&case.name) + "\nMore.\n",
        });
        prop_assert_eq!(project.undo(&receipt), []);
        let mut both = [case.values_in(&project), case.values_after(&[])];
        // TOML's writer gives no header to a table that holds only tables, so an empty one goes with our key.
        both.iter_mut().filter(|_| case.name.ends_with(".toml")).for_each(remove_empty_tables);
        prop_assert_eq!(&both[0], &both[1]);
    }
}

proptest! {
    #![proptest_config(Config { cases: 150, ..seeded() })]

    #[test]
    fn git_applies_the_diff_to_the_same_bytes(case in cases(&UTF_8), is_new: bool, context_lines in 1..4_usize) {
        let ((written, edits), (patched, _)) = (case.project(), case.project());
        for project in [&written, &patched].into_iter().filter(|_| is_new) {
            fs::remove_file(project.path(&case.name)).unwrap();
        }
        let mut draft = written.draft();
        let receipt = draft.edit(&edits).unwrap();
        let apply_both_ways = |draft: Draft| {
            let diff = draft.diff(written.root(), context_lines);
            Git::new(patched.root(), None).output(&["apply"], diff.as_bytes()).unwrap();
            draft.write().unwrap();
            [&patched, &written].map(|project| fs::read(project.path(&case.name)).ok())
        };
        let [by_git, by_us] = apply_both_ways(draft);
        prop_assert_eq!(by_git, by_us);

        let mut draft = written.draft();
        draft.undo(&receipt).unwrap();
        let original = (!is_new).then(|| case.bytes.clone());
        prop_assert_eq!(apply_both_ways(draft), [original.clone(), original]);
    }
}
