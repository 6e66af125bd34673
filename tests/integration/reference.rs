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
