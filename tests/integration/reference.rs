//! Comparisons with public files. They run only when `RETROLOG_REFERENCE_DATA` names their folder.

use std::path::PathBuf;

use crate::scratch::Scratch;

fn reference_data() -> Option<PathBuf> {
    std::env::var_os("RETROLOG_REFERENCE_DATA").map(PathBuf::from)
}

/// Without `--probe`, so the address in the template is parsed and never contacted.
#[test]
fn the_published_tool_policies_are_read_without_a_fault() {
    let Some(data) = reference_data() else { return };
    let scratch = Scratch::new();
    scratch.write("allowed-tools.yaml", std::fs::read(data.join("tools/allowed-tools.yaml")).unwrap());
    let empty = scratch.audit(&["tools"]);
    assert_eq!((empty.status, empty.subjects("tools/bad-config")), (0, vec![]));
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
fn the_labelled_anchors_and_indexes_get_their_verdicts() {
    let (Some(data), Some(checkouts)) = (reference_data(), std::env::var_os("RETROLOG_MEMORY_CHECKOUTS")) else {
        return;
    };
    let mut script = std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/score_memory.py"));
    script.arg(data.join("memory/anchors.tsv")).arg(checkouts).arg("--indexes").arg(data.join("memory/indexes.tsv"));
    let ran = crate::scratch::Ran::from(script.args(["--retrolog", env!("CARGO_BIN_EXE_retrolog")]).output().unwrap());
    let scores = ran.expect(0).stdout;
    for line in ["found: 26 of 33", "called live: 0", "false reports: 0 of 76", "4 of 4 found, 0 extra"] {
        crate::scratch::assert_has(&scores, line);
    }
}

#[test]
fn every_published_agent_os_manifest_and_stub_loads() {
    let Some(data) = reference_data() else { return };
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
