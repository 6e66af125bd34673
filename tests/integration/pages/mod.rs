//! What the pages carry behind their figures. tests/e2e/browser follows them in a browser.

mod digest;
mod drill;
mod one_figure;
mod one_source;

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::ledger::Session;
use crate::scratch::Scratch;

/// The rows in a page, unpacked as its script does, by table.
struct Rows(HashMap<String, Vec<Value>>);

impl Rows {
    fn of(html: &str) -> Self {
        let packed = html.split_once(r#"id="drill-data">"#).unwrap().1.split_once("</script>").unwrap().0;
        let packed: Value = serde_json::from_str(packed).unwrap();
        let unpack = |table: &Value| {
            let mut rows = vec![json!({}); table["length"].as_u64().unwrap() as usize];
            for column in table["columns"].as_array().unwrap() {
                let value = |number: &Value| match number.as_i64() {
                    None => Value::Null,
                    Some(place) if column["kind"] == "text" => packed["texts"][place as usize].clone(),
                    Some(number) => json!(number as f64 / column["units"].as_f64().unwrap()),
                };
                let values = column["runs"].as_array().unwrap().iter().flat_map(|run| match run.as_array() {
                    Some(run) => vec![value(&run[0]); run[1].as_u64().unwrap() as usize],
                    None => vec![value(run)],
                });
                rows.iter_mut().zip(values).for_each(|(row, value)| row[column["name"].as_str().unwrap()] = value);
            }
            (table["name"].as_str().unwrap().to_owned(), rows)
        };
        Self(packed["tables"].as_array().unwrap().iter().map(unpack).collect())
    }

    /// The rows of a table that have these values.
    fn matching(&self, table: &str, wanted: &Value) -> Vec<&Value> {
        let has_all = |row: &&Value| wanted.as_object().unwrap().iter().all(|(name, value)| row[name] == *value);
        self.0[table].iter().filter(has_all).collect()
    }

    fn sum(&self, table: &str, column: &str, wanted: Value) -> f64 {
        self.matching(table, &wanted).iter().filter_map(|row| row[column].as_f64()).sum()
    }
}

struct Report {
    json: Value,
    markdown: String,
    html: String,
    digest: String,
    rows: Rows,
}

impl Report {
    /// Of last week.
    fn of(scratch: &Scratch, flags: &[&str]) -> Self {
        scratch.ok(&[&["report", "--week", "last", "--out", "out"], flags].concat());
        let html = scratch.read("out/report.html");
        Self {
            json: serde_json::from_str(&scratch.read("out/report.json")).unwrap(),
            markdown: scratch.read("out/report.md"),
            digest: scratch.read("out/digest.md"),
            rows: Rows::of(&html),
            html,
        }
    }

    fn with(&self, list: &str, key: &str, value: &str) -> Vec<&Value> {
        self.json[list].as_array().unwrap().iter().filter(|entry| entry[key] == value).collect()
    }

    fn figure(&self, name: &str) -> Option<f64> {
        self.with("headline", "name", name).first()?["value"].as_f64()
    }

    fn table(&self, name: &str) -> &Vec<Value> {
        self.with("tables", "name", name)[0]["rows"].as_array().unwrap()
    }
}

/// The flags for the demo's project.
fn sample(scratch: &Scratch) -> [String; 4] {
    scratch.ok(&["demo", "--out", "demo"]);
    ["--home", scratch.path("demo/home").to_str().unwrap(), "--project", "tidepool"].map(String::from)
}

/// Hands work to a subagent, whose transcript has this many calls on a context of 50,000 tokens.
fn delegate(scratch: &Scratch, lead: &mut Session, id: &str, calls: usize) {
    lead.transcript.dispatches(id, "reviewer");
    let mut child = Session::new(scratch, id, 0, 50_000);
    child.transcript = lead.transcript.child(id, &format!("PRIVATE {id}"));
    child.works(calls - 1).save(scratch);
    lead.transcript.second = child.transcript.second;
    lead.transcript.gets(id, json!({"status": "completed", "agentId": id}));
}

#[track_caller]
fn assert_near(one: f64, other: f64) {
    assert!((one - other).abs() < 1e-4 && one > 0.0, "{one} is not {other}");
}
