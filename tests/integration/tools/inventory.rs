//! What is read without a probe, the rules that judge it, and the report.

use super::site::Site;
use super::*;

pub(super) const POLICY: &str = "\
schema_version: 1
company-wide:
  - name: Issue Tracker
    mcp: true
    scopes: [read]
department:
  sales:
    - name: crm
      scopes: [read]
agent:
  backend:
    - name: issue-tracker
      mcp: true
      scopes: [write, read]
skill:
  deploy:
    - name: pager
      mcp: false
";

const TOOLS: &str = "select concat_ws(' ', tool, is_allowed, is_mcp, array_to_string(scopes, '+'), \
                     array_to_string(granted_to, '+')) from tools order by key";

#[test]
fn the_policy_is_deduplicated_and_joined_to_servers_however_it_was_saved() {
    let scratch = Scratch::new();
    let servers = r#"{"mcpServers": {"issue_tracker": {"command": "a"}, "extra": {"command": "b"}}}"#;
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    for encode in [&windows as &dyn Fn(&str) -> Vec<u8>, &utf16] {
        scratch.write("allowed-tools.yaml", encode(POLICY));
        scratch.write(".mcp.json", encode(servers));
        let audit = scratch.audit(&["tools"]);
        assert_eq!((audit.status, audit.subjects("tools/bad-config")), (0, vec![]));
        assert_eq!(audit.subjects("tools/unconfigured"), ["crm"]);
        assert_eq!(audit.findings("tools/unconfigured")[0]["line"], 8);
        assert_eq!(audit.subjects("tools/unlisted"), ["extra"]);
        assert_eq!(audit.subjects("tools/not-probed"), ["extra", "issue_tracker", "pager"]);
    }
    let expected = [
        "crm true read department sales",
        "extra false true",
        "Issue Tracker true true read+write agent backend+company-wide",
        "pager true false  skill deploy",
    ];
    assert_eq!(scratch.query(TOOLS), expected);
}

#[test]
fn every_clients_files_precedence_and_disabled_lists_are_read() {
    let scratch = Scratch::new();
    let run = json!({"command": "run"});
    let local =
        json!({"mcpServers": {"both": run}, "disabledMcpServers": ["toggled"], "disabledMcpjsonServers": ["no"]});
    let users = json!({"both": run, "toggled": run, "no": run, "denied": run});
    scratch.write(
        "~/.claude.json",
        json!({"mcpServers": users, "projects": {scratch.project.to_str().unwrap(): local}}).to_string(),
    );
    declare(&scratch, ".mcp.json", json!({"both": run, "no": run, "unwanted": run}));
    scratch.write(".claude/settings.local.json", r#"{"disabledMcpjsonServers": ["unwanted"]}"#);
    scratch.write("~/.claude/settings.json", r#"{"deniedMcpServers": [{"serverName": "denied"}]}"#);
    scratch.write(
        "~/.codex/config.toml",
        "[mcp_servers.docs]\ncommand = 'run'\n[mcp_servers.web]\nurl = 'http://localhost/'\nbearer_token_env_var = 'T'",
    );
    scratch.write(".codex/config.toml", "[mcp_servers.docs]\nenabled = false");
    declare(&scratch, "~/.cursor/mcp.json", json!({"c": {"url": "http://localhost:${env:PORT}/"}}));
    scratch.write(
        ".vscode/mcp.json",
        "// editors allow this\n{\"servers\": {\"v\": {\"type\": \"sse\", \"url\": \"http://localhost/\"},},}",
    );
    let gemini = json!({"mcpServers": {"g": {"httpUrl": "http://localhost/$P"}, "x": run}, "mcp": {"allowed": ["g"]}});
    scratch.write(".gemini/settings.json", gemini.to_string());
    scratch.write("allowed-tools.yaml", "schema_version: 1\ncompany-wide: []");

    let audit = scratch.audit(&["tools"]);
    assert_eq!(audit.check("tools/unlisted")["reason"], "the policy lists no tools");
    // The empty policy and the unset variables are notes.
    assert_eq!(audit.subjects("tools/bad-config"), ["allowed-tools.yaml", "c", "g", "web"]);
    assert!(audit.findings("tools/bad-config").iter().all(|finding| finding["severity"] == "info"));
    let shown = scratch.ok(&["audit"]);
    assert_has(&shown, "Not checked, since --probe was not given: both, c, g, no, v, web\n");
    assert_eq!(shown.lines().filter(|line| line.starts_with("n/a: ") && line.contains("memory")).count(), 1);
    assert_eq!(audit.subjects("tools/not-probed"), ["both", "c", "g", "no", "v", "web"]);
    let sql =
        "select concat_ws(' ', client, tool, scope, state, transport, variables[1]) from tool_servers order by all";
    let expected = [
        "claude both local enabled stdio",
        "claude both project shadowed stdio",
        "claude both user shadowed stdio",
        "claude denied user disabled stdio",
        "claude no project disabled stdio",
        "claude no user enabled stdio",
        "claude toggled user disabled stdio",
        "claude unwanted project disabled stdio",
        "codex docs project disabled stdio",
        "codex docs user shadowed stdio",
        "codex web user enabled http T",
        "cursor c user enabled http PORT",
        "gemini g project enabled http P",
        "gemini x project disabled stdio",
        "vscode v project enabled sse",
    ];
    assert_eq!(scratch.query(sql), expected);
}

#[test]
fn invalid_files_get_a_position_and_a_next_step_and_the_rest_is_still_read() {
    let scratch = Scratch::new();
    assert_has(scratch.run(&["audit", "tools"]).expect(2).stderr, "no MCP server is configured");
    scratch.write("allowed-tools.yaml", "schema_version: 1\ncompany-wide:\n  - name: a: b\n");
    scratch.write(".cursor/mcp.json", "{\n  \"mcpServers\": {\n    \"a\" {}\n}");
    scratch.write(".vscode/mcp.json", r#"{"mcpServers": {}}"#);
    declare(&scratch, ".claude/settings.json", json!({"misplaced": {"command": "a"}}));
    declare(&scratch, ".mcp.json", json!({"typeless": {"url": "http://localhost/"}, "fine": {"command": "a"}}));
    let audit = scratch.audit(&["tools"]);
    assert_eq!(audit.status, 2);
    for part in
        ["allowed-tools.yaml:3:12: not valid YAML", ".cursor/mcp.json:3:9: not valid JSON", "Correct the file there"]
    {
        assert_has(&audit.stderr, part);
    }
    assert_eq!(
        audit.subjects("tools/bad-config"),
        ["allowed-tools.yaml", "mcp.json", "mcp.json", "misplaced", "typeless"]
    );
    assert_eq!(audit.subjects("tools/not-probed"), ["fine"]);
    assert_eq!(audit.check("tools/unlisted")["status"], "error");
}

#[test]
fn the_health_report_gives_counts_alerts_results_and_next_steps() {
    let (scratch, site) = (Scratch::new(), Site::start());
    scratch.write("allowed-tools.yaml", POLICY);
    let servers = json!({
        "issue-tracker": stand_in(&scratch, "fine"),
        "<b>|noisy": stand_in(&scratch, "banner"),
        "billing": site.entry_with("/guarded", "old-token"),
        "oauth": site.entry("/guarded"),
    });
    declare(&scratch, ".mcp.json", servers);
    let report =
        scratch.run(&["audit", "tools", "--probe", "--trust-project", "--format", "markdown"]).expect(1).stdout;
    let timings = regex::Regex::new(r"[\d,]+ ms").unwrap();
    insta::assert_snapshot!(timings.replace_all(&report, "N ms"));
}

#[test]
fn the_weekly_table_shows_availability_and_the_age_of_the_last_probe() {
    let (scratch, site) = (Scratch::new(), Site::start());
    for (now, servers) in [
        ("2026-12-01T09:00:00Z", json!({"db": site.entry("/modern"), "old": site.entry("/modern")})),
        ("2026-12-18T09:00:00Z", json!({"db": site.entry("/status/404"), "oauth": site.entry("/guarded")})),
        ("2026-12-20T09:00:00Z", json!({"db": site.entry("/status/500")})),
    ] {
        declare(&scratch, ".mcp.json", servers);
        probe_command(&scratch, &["--now", now]).output().unwrap();
    }
    let table = include_str!("../../../queries/report/tables/80_tool_availability.sql");
    let columns = "tool, probes, available_pct::int, degraded, median_ms >= 0, last_status, last_probe_age";
    let sql = format!("select concat_ws(' ', {columns}) from (\n{table})");
    let rows = scratch.ok(&["sql", "--format", "csv", "--project", ".", "--since", "7d", &sql]);
    assert_eq!(
        rows.lines().skip(1).collect::<Vec<_>>(),
        ["db 2 50 1 true degraded 24 hours", "old 0 0 healthy 20 days"]
    );
}
