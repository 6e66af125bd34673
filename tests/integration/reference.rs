//! Comparisons with public files. `make test` runs them when `RETROLOG_REFERENCE_DATA` names their folder.

mod stores;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::logs::{pieces, rows};
use crate::scratch::Scratch;

fn reference_data() -> PathBuf {
    std::env::var_os("RETROLOG_REFERENCE_DATA").expect("RETROLOG_REFERENCE_DATA names the folder").into()
}

/// Without `--probe`, so the address in the template is parsed and never contacted.
#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA"]
fn the_published_tool_policies_are_read_without_a_fault() {
    let data = reference_data();
    let scratch = Scratch::new();
    scratch.write("allowed-tools.yaml", std::fs::read(data.join("tools/allowed-tools.yaml")).unwrap());
    let empty = scratch.audit(&["tools"]);
    assert_eq!((empty.status, empty.subjects("tools/bad-config")), (0, vec!["allowed-tools.yaml"]));
    assert_eq!(empty.check("tools/unlisted")["reason"], "the policy lists no tools");

    scratch.write("allowed-tools.yaml", std::fs::read(data.join("tools/allowed-tools-template.yaml")).unwrap());
    let template = scratch.audit(&["tools"]);
    assert_eq!((template.status, template.subjects("tools/bad-config")), (0, vec![]));
    assert_eq!(template.subjects("tools/unconfigured"), ["datadog", "github", "salesforce", "slack"]);
    assert_eq!(template.subjects("tools/not-probed"), ["burpsuite", "datadog", "docusign", "sentry"]);
    let counts = "select count(*), count(distinct level), count(health_endpoint), (select count(*) from probes) from tool_grants";
    assert_eq!(scratch.query(counts), ["7,4,1,0"]);
}

/// The labelled repositories are too large to keep, so `RETROLOG_MEMORY_CHECKOUTS` must name their folder.
#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA and RETROLOG_MEMORY_CHECKOUTS"]
fn checkouts_give_the_labelled_anchors_and_indexes_their_verdicts() {
    let data = reference_data();
    let checkouts = std::env::var_os("RETROLOG_MEMORY_CHECKOUTS").expect("RETROLOG_MEMORY_CHECKOUTS names the folder");
    let mut script = std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/score_memory.py"));
    script.arg(data.join("memory/anchors.tsv")).arg(checkouts).arg("--indexes").arg(data.join("memory/indexes.tsv"));
    let ran = crate::scratch::Ran::from(script.args(["--retrolog", env!("CARGO_BIN_EXE_retrolog")]).output().unwrap());
    let scores = ran.expect(0).stdout;
    for line in ["found: 26 of 33", "called live: 0", "false reports: 0 of 76", "4 of 4 found, 0 extra"] {
        crate::scratch::assert_has(&scores, line);
    }
}

/// The checkouts are named `OWNER+NAME`, and each is at its labelled commit.
#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA and RETROLOG_MEMORY_CHECKOUTS"]
fn checkouts_give_the_labelled_instructions_their_findings() {
    let checkouts = std::env::var_os("RETROLOG_MEMORY_CHECKOUTS").expect("RETROLOG_MEMORY_CHECKOUTS names the folder");
    let labels = std::fs::read_to_string(reference_data().join("memory/instruction-anchors.tsv")).unwrap();
    let labels: Vec<Vec<&str>> = labels.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let mut reported = Vec::new();
    for of_repository in labels.chunk_by(|a, b| a[0] == b[0]) {
        let checkout = Path::new(&checkouts).join(of_repository[0][0].replace('/', "+")).canonicalize().unwrap();
        let audit = Scratch::new().audit(&["instructions", "--project", checkout.to_str().unwrap()]);
        let findings = audit.json["findings"].as_array().unwrap();
        let is_reported = |label: &&Vec<&str>| {
            findings
                .iter()
                .any(|it| it["subject"] == label[3] && it["file"].as_str() == checkout.join(label[2]).to_str())
        };
        reported.extend(of_repository.iter().filter(is_reported).map(|label| label[4]));
    }
    assert_eq!(reported, ["stale"; 20]);
}

#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA"]
fn every_published_agent_os_manifest_and_stub_loads() {
    let data = reference_data();
    let scratch = Scratch::new();
    let install = |name: &str| {
        scratch.write("skills-manifest.json", std::fs::read(data.join(format!("agent-os/{name}.json"))).unwrap());
        scratch.audit(&["install"])
    };
    // Nothing is installed, so each skill and agent of a manifest is one finding.
    let releases =
        [("v0.10.0", 13, 13), ("v0.33.2", 19, 14), ("v2.11.0", 20, 14), ("v3.0.0", 19, 16), ("v3.4.0", 20, 16)];
    for (release, skills, agents) in releases {
        let audit = install(&format!("skills-manifest.{release}"));
        let counts = ["install/skill-missing", "install/agent-missing"].map(|rule| audit.findings(rule).len());
        assert_eq!((audit.status, counts), (1, [skills, agents]), "{release}");
    }
    for stub in ["consumer-stub.current", "consumer-stub.legacy"] {
        let audit = install(stub);
        assert_eq!((audit.status, &audit.check("install/skill-missing")["status"]), (2, &"n/a".into()), "{stub}");
        assert_eq!(audit.findings("install/agent-missing").len(), 14);
    }

    scratch.write("~/.claude/skills/project-adopt/SKILL.md", "Two renames ago.\n");
    let audit = install("skills-manifest.v3.4.0");
    let stale =
        audit.findings("install/skill-missing").into_iter().find(|found| found["subject"] == "install-agent-scaffold");
    assert_eq!(stale.unwrap()["evidence"]["installed_as"][0], "project-adopt");
}

/// A scratch home whose dispatch log is one of yakOS's fixtures.
fn with_yakos_log(data: &Path, name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("~/.yakos-state/dispatch-log.ndjson", std::fs::read(data.join(format!("yakos/{name}.ndjson"))).unwrap());
    scratch
}

/// The words of a cost table's heading, rows and total.
fn cost_cells(table: &str) -> Vec<Vec<&str>> {
    let is_drawing = |word: &&str| word.len() > 1 && !word.contains(char::is_alphanumeric);
    let lines = table.lines().map(|line| line.split_whitespace().filter(|word| !is_drawing(word)).collect::<Vec<_>>());
    let mut cells: Vec<_> = lines.filter(|words| !words.is_empty()).skip_while(|words| words[0] != "key").collect();
    cells.truncate(cells.iter().position(|words| words[0] == "TOTAL").unwrap() + 1);
    cells
}

#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA"]
fn cost_equals_the_goldens_of_yakos_cost() {
    let data = reference_data();
    for (log, name, goldens) in [
        ("clean-log", "legacy-clean", &["by-agent.json", "by-runtime.table"][..]),
        ("mixed-models-log", "legacy-mixed-models", &["by-runtime.json", "by-agent.table"]),
        ("ledger-subscription-log", "ledger-subscription", &["by-runtime.json", "by-runtime.table"]),
        (
            "ledger-mixed-log",
            "ledger-mixed",
            &["by-agent.json", "by-runtime.json", "by-agent.table", "by-runtime.table", "since-march.table"],
        ),
    ] {
        let scratch = with_yakos_log(&data, log);
        for golden in goldens {
            let expected = std::fs::read_to_string(data.join(format!("yakos/{name}.{golden}.golden"))).unwrap();
            let (axis, format) = golden.split_once('.').unwrap();
            let flags = axis
                .strip_prefix("by-")
                .map_or(vec!["cost", "--by", "agent", "--since", "2026-03-01"], |by| vec!["cost", "--by", by]);
            if format == "json" {
                let found: Value = serde_json::from_str(&scratch.ok(&[&flags[..], &["--json"]].concat())).unwrap();
                assert_eq!(found, serde_json::from_str::<Value>(&expected).unwrap(), "{name}.{golden}");
            } else {
                assert_eq!(cost_cells(&scratch.ok(&flags)), cost_cells(&expected), "{name}.{golden}");
            }
        }
    }
}

#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA"]
fn every_yakos_log_loads_without_a_reject() {
    let data = reference_data();
    let scratch = with_yakos_log(&data, "mixed-log");
    let table = scratch.ok(&["cost", "--by", "project"]);
    let cells: Vec<_> = cost_cells(&table)[1..4].iter().map(|row| row[..7].join(" ")).collect();
    let by_project = ["alpha 8 8 0 217.5 775 2415", "beta 7 5 2 256.5 420 1095", "gamma 1 1 0 4 20 60"];
    assert_eq!(cells, by_project.map(|row| format!("/fixture/proj-{row}")));

    scratch.ok(&["ingest", data.join("yakos").to_str().unwrap()]);
    assert_eq!(rows(&scratch, "select count(*), sum(rejected), sum(passed_over) from sources"), ["7 0 0"]);
}

/// A scratch home that holds the public transcripts.
fn with_transcripts(data: &Path) -> Scratch {
    let (scratch, home) = (Scratch::new(), data.join("transcripts/home"));
    for (path, bytes) in scratch.snapshot(&home).into_iter().filter(|(path, _)| path.is_file()) {
        scratch.write(Path::new("~").join(path.strip_prefix(&home).unwrap()), bytes);
    }
    scratch
}

#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA"]
fn the_public_transcripts_give_their_known_totals() {
    let data = reference_data();
    let scratch = with_transcripts(&data);
    let sql = "select source, sum(input_tokens), sum(output_tokens), sum(cache_write_tokens), sum(cache_read_tokens)
               from model_calls group by source order by source";
    // ccusage also counts the two calls that one rollout replays after a fork header.
    let (input, cached, output) = (30_259 + 30_277, 6_528 + 30_080, 20 + 5);
    assert_eq!(input + output, 60_561);
    let codex = format!("codex {} {} 0 {}", 248_069 - (input - cached), 521 - output, 330_496 - cached);
    assert_eq!(rows(&scratch, sql), ["claude 31380 97271 1067178 6794537", &codex]);

    let sql =
        "select abs(sum(api_equivalent_usd) / 10.8841 - 1) < 0.01 as is_near, (select count(*) from rejects) as bad
               from model_calls where source = 'claude'";
    assert_eq!(rows(&scratch, sql), ["true 0"]);
    let sql = "select agent, count(*) from dispatches where source = 'claude' group by agent order by agent";
    assert_eq!(rows(&scratch, sql), ["Explore 16", "general-purpose 11"]);

    let audit = scratch.audit(&["dispatch", "--all-projects", "--since", "2025-01-01"]);
    assert_eq!(audit.subjects("dispatch/format-changed"), [""; 0]);

    scratch.write(
        "~/.yakos-state/dispatch-log.ndjson",
        std::fs::read(data.join("yakos/ledger-mixed-log.ndjson")).unwrap(),
    );
    let golden = std::fs::read(data.join("yakos/ledger-mixed.by-agent.json.golden")).unwrap();
    let found = scratch.ok(&["cost", "--source", "yakos", "--by", "agent", "--json"]);
    assert_eq!(serde_json::from_str::<Value>(&found).unwrap(), serde_json::from_slice::<Value>(&golden).unwrap());
}

#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA"]
fn the_public_transcripts_may_arrive_in_pieces_and_then_be_deleted() {
    let data = reference_data();
    let found = pieces::assert_pieces_add_up(&with_transcripts(&data), 12);
    assert_eq!(found.iter().filter(|row| row.starts_with("dispatch claude:")).count(), 27);
}

#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA"]
fn real_sessions_of_the_other_clients_give_their_published_totals() {
    let (data, scratch) = (reference_data().join("more-sources"), Scratch::new());
    let (home, earlier) = (data.join("home"), data.join("earlier"));
    // Earlier states of a file that was rewritten add nothing to it.
    scratch.ok(&["ingest", earlier.to_str().unwrap(), home.join("otel").to_str().unwrap()]);
    scratch.ok(&["ingest", "--home", home.to_str().unwrap()]);
    let totals = std::fs::read_to_string(data.join("totals.tsv")).unwrap().replace('\t', ",");
    let mut expected: Vec<_> = totals.lines().skip(1).filter(|line| !line.starts_with("cursor")).collect();
    expected.sort_unstable();
    let found = "
        with used as (
            select source, sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens)
            from usage group by source
        )
        select source, count(*), sum(model_calls), used.* exclude (source), sum(tool_calls), sum(tool_errors)
        from sessions join used using (source) group by all order by source";
    assert_eq!(scratch.query(found), expected);
    assert_eq!(scratch.query("select sum(rejected + passed_over + without_usage) from sources"), ["0"]);
}
